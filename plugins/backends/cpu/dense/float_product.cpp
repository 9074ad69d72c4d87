// Chooses how to multiply float32 matrices, and shares the work among threads.
//
// Note [Panels]
// The vector routine multiplies by one panel of the right matrix at a time: a few vectors' worth of
// its columns, stored row after row. A weight is cut into panels once, and that one copy serves any
// number of rows and threads. So a new sequence length costs neither a compilation nor a packing,
// as it would with a oneDNN primitive.
#include <algorithm>
#include <cstring>

#include "dense/onednn.hpp"
#include "dense/packed_weights.hpp"
#include "dense/product.hpp"
#include "dense/widening.hpp"
#include "simd/routines.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// A block of the left matrix and a slice of a panel fit in the L2 cache together.
constexpr int64_t block_rows = 240;
constexpr int64_t slice_depth = 512;
// Below this many rows, reading the right matrix takes longer than the arithmetic.
constexpr int64_t few_rows = 2;
// From this many multiplications in one matrix, oneDNN's cache blocking repays its overhead.
constexpr double large_product = 1 << 24;
// Multiplications that take as long as one of the steps that grain_for counts.
constexpr int64_t multiplications_per_step = 8;

bool is_few_dot_products(const MatrixProduct<float>& product) {
  return std::min(product.rows, product.columns) <= few_rows && product.left.column_stride == 1 &&
         product.right.row_stride == 1;
}

// The part of a single product that gives these rows and columns.
MatrixProduct<float> part_of(const MatrixProduct<float>& whole, int64_t row, int64_t rows,
                             int64_t column, int64_t columns) {
  return {.rows = std::min(rows, whole.rows - row),
          .columns = std::min(columns, whole.columns - column),
          .depth = whole.depth,
          .left = whole.left.from(0, row, 0),
          .right = whole.right.from(0, 0, column),
          .out = whole.out.from(0, row, column),
          .addend = whole.addend.from(0, row, column),
          .alpha = whole.alpha};
}

// Calls `multiply_part(part, first_column)` for parts that are a panel wide and cover the product.
template <class MultiplyPart>
void for_each_part(const Call& call, const MatrixProduct<float>& product,
                   const MultiplyPart& multiply_part) {
  const int64_t width = routines().dense.panel_width;
  if (product.batches == 1 && product.rows <= block_rows && product.columns <= width &&
      product.rows * product.depth < work_per_thread / multiplications_per_step) {
    multiply_part(product, 0);
    return;
  }
  const int64_t across = divide_up(product.columns, width);
  // A narrow product has too few panels to go round, so its rows are shared out too.
  const int64_t down = std::max(divide_up(product.rows, block_rows),
                                std::min(thread_count(call) / (product.batches * across),
                                         divide_up(product.rows, tile_rows)));
  const int64_t rows = divide_up(divide_up(product.rows, down), tile_rows) * tile_rows;
  const int64_t parts = across * divide_up(product.rows, rows);
  const int64_t grain = grain_for(rows * width * product.depth / multiplications_per_step);
  parallel_for(call, product.batches * parts, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t column = i % across * width;
      const int64_t row = i % parts / across * rows;
      multiply_part(part_of(product.batch(i / parts), row, rows, column, width), column);
    }
  });
}

// Copies `columns` columns into a panel, and fills the rest of its width with zeros.
void pack_panel(float* panel, Matrices<const float> source, int64_t depth, int64_t columns) {
  const int64_t width = routines().dense.panel_width;
  if (columns < width) {
    std::fill_n(panel, depth * width, 0.0F);
  }
  if (source.column_stride == 1) {
    for (int64_t k = 0; k < depth; ++k) {
      std::memcpy(panel + k * width, &source.at(k, 0), columns * sizeof(float));
    }
  } else {
    routines().dense.gather_panel(panel, source, depth, columns);
  }
}

// `slice_at(start, depth)` gives those rows of the panel, and what to prefetch meanwhile.
template <class SliceAt>
void multiply_by_slices(const MatrixProduct<float>& part, const SliceAt& slice_at) {
  const int64_t step = divide_up(part.depth, divide_up(part.depth, slice_depth));
  MatrixProduct<float> slice = part;
  for (int64_t start = 0; start < part.depth; start += step) {
    slice.depth = std::min(step, part.depth - start);
    slice.left = part.left.from(0, 0, start);
    const auto [panel, upcoming] = slice_at(start, slice.depth);
    slice.right = panel;
    routines().dense.multiply_by_panel(slice, upcoming);
    slice.addend = part.out;
  }
}

using Slice = std::pair<Matrices<const float>, std::span<const float>>;

void multiply_unpacked_part(const MatrixProduct<float>& part, int64_t /*first_column*/) {
  const DenseRoutines& dense = routines().dense;
  // Rows that lie far apart evict one another from the cache, which matters if they are read again.
  const bool is_near = part.rows <= tile_rows || part.right.row_stride <= 2 * dense.panel_width;
  if (part.right.column_stride == 1 && part.columns % dense.lanes == 0 && is_near) {
    multiply_by_slices(part, [&](int64_t start, int64_t /*depth*/) {
      return Slice(part.right.from(0, start, 0), {});
    });
    return;
  }
  const Scratch<float> panel(std::min(part.depth, slice_depth) * dense.panel_width);
  multiply_by_slices(part, [&](int64_t start, int64_t depth) {
    pack_panel(panel.data(), part.right.from(0, start, 0), depth, part.columns);
    return Slice({panel.data(), dense.panel_width}, {});
  });
}

void copy_addend(const MatrixProduct<float>& product) {
  for (int64_t row = 0; row < product.rows; ++row) {
    float* const out = &product.out.at(row, 0);
    if (product.addend.data == nullptr) {
      std::fill_n(out, product.columns, 0.0F);
    } else {
      std::memmove(out, &product.addend.at(row, 0), product.columns * sizeof(float));
    }
  }
}

struct Panels {
  bool is_transposed;
  bool operator==(const Panels&) const = default;
};

PackedWeight pack_panels(const Call& call, const MatrixProduct<float>& product,
                         const Tensor& weight, bool is_transposed) {
  const Tensor wide = widened(call, weight);
  const Matrices<const float> stored{wide.data<float>(), wide.stride(-2), wide.stride(-1)};
  const Matrices<const float> right = is_transposed ? stored.transposed() : stored;
  const int64_t width = routines().dense.panel_width;
  const int64_t count = divide_up(product.columns, width);
  const int64_t size = width * product.depth;
  auto panels = std::make_shared<Scratch<float>>(count * size);
  parallel_for(call, count, grain_for(size), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      pack_panel(panels->data() + i * size, right.from(0, 0, i * width), product.depth,
                 std::min(width, product.columns - i * width));
    }
  });
  return panels;
}

}  // namespace

void multiply(const Call& call, const MatrixProduct<float>& product) {
  const double size = static_cast<double>(product.rows * product.columns) * product.depth;
  if (product.depth == 0) {
    for (int64_t i = 0; i < product.batches; ++i) {
      copy_addend(product.batch(i));
    }
  } else if (is_few_dot_products(product)) {
    for_each_part(call, product, [](const MatrixProduct<float>& part, int64_t /*first_column*/) {
      routines().dense.multiply_by_columns(part);
    });
  } else if (size >= large_product && product.batches == 1 && onednn::can_multiply(product)) {
    if (product.addend.data != nullptr) {
      copy_addend(product);
    }
    onednn::multiply(call, product, product.addend.data != nullptr);
  } else {
    for_each_part(call, product, multiply_unpacked_part);
  }
}

void multiply_by_constant(const Call& call, const MatrixProduct<float>& product,
                          const Tensor& weight, bool is_transposed) {
  if (product.depth == 0 || (product.right.data != nullptr && is_few_dot_products(product))) {
    multiply(call, product);
    return;
  }
  const PackedWeight packed = PackedWeights<Panels>::find(
      weight, {is_transposed}, [&] { return pack_panels(call, product, weight, is_transposed); });
  const int64_t width = routines().dense.panel_width;
  const float* const end =
      packed->data() + divide_up(product.columns, width) * width * product.depth;
  for_each_part(call, product, [&](const MatrixProduct<float>& part, int64_t first_column) {
    multiply_by_slices(part, [&](int64_t start, int64_t depth) {
      const float* const slice = packed->data() + first_column * product.depth + start * width;
      const float* const next = slice + depth * width;
      return Slice({slice, width}, {next, next + std::min(depth * width, end - next)});
    });
  });
}

}  // namespace keyrail::cpu
