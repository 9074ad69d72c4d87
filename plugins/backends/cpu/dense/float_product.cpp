// Chooses how to multiply float32 matrices, and shares the work among threads.
//
// Note [Panels]
// The vector routine multiplies by one panel of the right matrix at a time: a few vectors' worth of
// its columns, stored row after row. A weight is cut into panels once, and that one copy serves any
// number of rows and threads. The left matrix is read where it lies, so no product allocates.
#include <algorithm>

#include "dense/matrix_routines.hpp"
#include "dense/packed_weights.hpp"
#include "dense/widening.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// A block of the left matrix is read again for each panel, and so must stay in the cache.
constexpr int64_t block_rows = 32 * tile_rows;
constexpr int64_t block_depth = 4096;
// Floats in a slice of a panel that is packed on the stack.
constexpr int64_t slice_size = 8192;
// Up to this many rows, reading the right matrix takes longer than the arithmetic.
constexpr int64_t few_rows = 2;
// Multiplications that take as long as one of the steps that grain_for counts.
constexpr int64_t multiplications_per_step = 8;
// The elements of a weight that are packed before their pages are given back.
constexpr int64_t packing_block = int64_t{1} << 20;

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

// Covers the product with calls of `multiply_part(part, first_column)`. Parts start at a panel.
template <class MultiplyPart>
void for_each_part(const Call& call, const MatrixProduct<float>& product,
                   const MultiplyPart& multiply_part) {
  // An expanded side can be deep enough to overflow the count, and this much is work enough.
  const int64_t counted_depth =
      std::min(product.depth, 2 * work_per_thread * multiplications_per_step);
  const auto work_of = [&](int64_t rows, int64_t columns) {
    // Fewer rows than a tile take as long, since they wait for the right side to come from memory.
    return std::max(rows, tile_rows) * columns * counted_depth / multiplications_per_step;
  };
  if (product.batches == 1 && product.rows <= block_rows &&
      work_of(product.rows, product.columns) < 2 * work_per_thread) {
    return multiply_part(product, 0);
  }
  const MatrixRoutines& simd = matrix_routines();
  const int64_t width = product.rows <= few_rows ? simd.widest_tile : simd.panel_width;
  const int64_t across = divide_up(product.columns, width);
  // A narrow product has too few panels to go round, so its rows are shared out too.
  const int64_t down = std::max(divide_up(product.rows, block_rows),
                                std::min(thread_count(call) / (product.batches * across),
                                         divide_up(product.rows, tile_rows)));
  const int64_t rows =
      std::min(product.rows, divide_up(divide_up(product.rows, down), tile_rows) * tile_rows);
  const int64_t parts = across * divide_up(product.rows, rows);
  const int64_t grain = grain_for(work_of(rows, std::min(width, product.columns)));
  const auto multiply_parts = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end;) {
      const int64_t count = std::min(end - i, across - i % across);
      const int64_t column = i % across * width;
      const int64_t row = i % parts / across * rows;
      multiply_part(part_of(product.batch(i / parts), row, rows, column, count * width), column);
      i += count;
    }
  };
  parallel_for(call, product.batches * parts, grain, multiply_parts, many_pieces);
}

// Multiplies in slices of at most `most` of the depth. `right_at(start, depth)` gives those rows of
// the first panel.
template <class RightAt>
void multiply_in_slices(PanelProduct slice, int64_t most, const RightAt& right_at) {
  const int64_t depth = slice.depth;
  const int64_t step = depth <= most ? depth : divide_up(depth, divide_up(depth, most));
  const Activation activation = slice.ending.activation;
  for (int64_t start = 0;; start += step) {
    const bool is_last = start + step >= depth;
    slice.depth = std::min(step, depth - start);
    slice.right = right_at(start, slice.depth);
    slice.ending.activation = is_last ? activation : Activation::none;
    matrix_routines().multiply_by_panels(slice);
    if (is_last) {
      return;
    }
    slice.left = slice.left.from(0, 0, step);
    slice.addend = slice.out;
    slice.ending.bias = nullptr;
  }
}

void multiply_unpacked(const MatrixProduct<float>& part, const Ending& ending) {
  const MatrixRoutines& simd = matrix_routines();
  const int64_t width = simd.panel_width;
  // Rows that lie far apart evict one another from the cache, which matters if they are read again.
  const bool is_near = part.rows <= tile_rows || part.right.row_stride <= 2 * width;
  if (part.right.column_stride == 1 && part.columns % simd.lanes == 0 && is_near) {
    return multiply_in_slices(
        {part, width, ending}, block_depth,
        [&](int64_t start, int64_t /*depth*/) { return part.right.from(0, start, 0); });
  }
  alignas(64) float slice[slice_size];
  for (int64_t column = 0; column < part.columns; column += width) {
    const MatrixProduct<float> narrow = part_of(part, 0, part.rows, column, width);
    const auto pack = [&](int64_t start, int64_t depth) {
      simd.pack_panel(slice, narrow.right.from(0, start, 0), depth, narrow.columns);
      return Matrices<const float>{slice, width};
    };
    multiply_in_slices({narrow, 0, ending.from(column)}, slice_size / width, pack);
  }
}

// Packs the rows from `first_row` and the columns from `first_column` that `block` holds.
void pack_block(const Call& call, float* panels, int64_t depth, const Tensor& block,
                int64_t first_row, int64_t first_column) {
  const Tensor wide = widened(call, block);
  const Matrices<const float> source{wide.data<float>(), wide.stride(0), wide.stride(1)};
  const MatrixRoutines& simd = matrix_routines();
  const int64_t width = simd.panel_width;
  const auto pack = [&](int64_t begin, int64_t end) {
    for (int64_t column = begin * width; column < end * width; column += width) {
      simd.pack_panel(panels + (first_column + column) * depth + first_row * width,
                      source.from(0, 0, column), block.size(0),
                      std::min(width, block.size(1) - column));
    }
  };
  parallel_for(call, divide_up(block.size(1), width), grain_for(width * block.size(0)), pack);
  if (block.is_constant()) {
    give_back_pages(block);
  }
}

struct Panels {
  bool is_transposed;
  bool operator==(const Panels&) const = default;
};

}  // namespace

void multiply(const Call& call, const MatrixProduct<float>& product, const Ending& ending) {
  const bool by_columns = product.depth == 0 || is_few_dot_products(product);
  for_each_part(call, product, [&](const MatrixProduct<float>& part, int64_t first_column) {
    (by_columns ? matrix_routines().multiply_by_columns : multiply_unpacked)(
        part, ending.from(first_column));
  });
}

// Goes through the weight in the order of its memory, so that little of it is resident at a time.
PackedWeight pack_panels(const Call& call, const Tensor& weight, bool is_transposed) {
  const int64_t down = is_transposed ? -1 : -2;
  const int64_t across = is_transposed ? -2 : -1;
  const int64_t depth = weight.size(down);
  const int64_t columns = weight.size(across);
  const Dims strides = {weight.stride(down), weight.stride(across)};
  const int64_t width = matrix_routines().panel_width;
  const auto panels =
      std::make_shared<PackedCopy>(weight, divide_up(columns, width) * width * depth);

  const bool is_by_rows = strides[0] > strides[1];
  const int64_t row_step = is_by_rows ? divide_up(packing_block, columns) : depth;
  const int64_t column_step =
      is_by_rows ? columns : divide_up(packing_block, depth * width) * width;
  for (int64_t row = 0; row < depth; row += row_step) {
    for (int64_t column = 0; column < columns; column += column_step) {
      const Tensor block = weight.restrided(
          {std::min(row_step, depth - row), std::min(column_step, columns - column)}, strides,
          weight.storage_offset() + row * strides[0] + column * strides[1]);
      pack_block(call, panels->data(), depth, block, row, column);
    }
  }
  return panels;
}

PackedWeight panels_of(const Call& call, const Tensor& weight, bool is_transposed) {
  const int64_t columns = weight.size(is_transposed ? -2 : -1);
  // A panel would be mostly padding.
  const bool is_narrow = columns <= few_rows && weight.dtype() == DType::float32;
  if (!weight.is_constant() || weight.numel() == 0 || is_narrow) {
    return nullptr;
  }
  return PackedWeights<Panels>::find(weight, {is_transposed},
                                     [&] { return pack_panels(call, weight, is_transposed); });
}

void multiply_by_packed(const Call& call, const MatrixProduct<float>& product, const float* panels,
                        const Ending& ending) {
  const int64_t width = matrix_routines().panel_width;
  for_each_part(call, product, [&](const MatrixProduct<float>& part, int64_t first_column) {
    const auto rows_from = [&](int64_t start, int64_t /*depth*/) {
      return Matrices<const float>{panels + first_column * part.depth + start * width, width};
    };
    multiply_in_slices({part, width * part.depth, ending.from(first_column), true}, block_depth,
                       rows_from);
  });
}

}  // namespace keyrail::cpu
