#include "engines/map.hpp"

#include <keyrail/loop.hpp>

#include <bit>

#include "engines/tile.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

static_assert(1 + max_inputs <= Loop::max_operands);

// Rows shorter than this are gathered several to a block, not given a call each.
constexpr int64_t short_row = 24;
// The side of the squares in which a transposed operand is read, so that it uses whole cache lines.
constexpr int64_t square_side = 32;
// A large one is read in panels, whose longer runs suit the caches beyond the first and the TLB.
constexpr Extent panel{64, 256};
// With no block to fit, a tile is only the unit in which threads share the work.
constexpr int64_t unstaged_length = 8 * block_length;

int64_t divide_up(int64_t count, int64_t part) { return (count + part - 1) / part; }

Loop broadcast_loop(const Strided& out, List<Strided> inputs) {
  std::array<Dims, max_inputs> stretched;
  std::array<IntList, 1 + max_inputs> strides = {out.strides};
  for (size_t i = 0; i < inputs.size(); ++i) {
    stretched[i] = broadcast_strides(inputs[i].sizes, inputs[i].strides, out.sizes);
    strides[1 + i] = stretched[i];
  }
  return {out.sizes, std::span(strides.data(), 1 + inputs.size())};
}

// Cuts the two innermost dimensions of a loop into tiles. Operand 0 is the result.
class Tiling {
 public:
  using Pointers = std::array<std::byte*, 1 + max_inputs>;

  Tiling(const Strided& out, List<Strided> inputs)
      : loop_(broadcast_loop(out, inputs)), operands_(1 + inputs.size()) {
    for (size_t i = 0; i < operands_; ++i) {
      const Strided& operand = i == 0 ? out : inputs[i - 1];
      bases_[i] = operand.data;
      element_sizes_[i] = static_cast<int64_t>(size_of(operand.dtype));
    }
    is_transposed_ = bring_transposed_dimension_inward();
  }

  bool empty() const { return loop_.numel() == 0; }
  Steps steps(size_t i) const { return {loop_.strides(1)[i], loop_.strides(0)[i]}; }
  int64_t row_bytes(size_t i) const { return steps(i).row * element_sizes_[i]; }

  /// Whether row functions are best run on the operands' own rows, one call for each.
  bool has_plain_rows() const {
    bool is_plain = loop_.size(0) == 1 || steps(0).column == 1;
    bool joins_freely = true;
    for (size_t i = 0; i < operands_; ++i) {
      is_plain = is_plain && steps(i).column <= 1;
      joins_freely = joins_freely && (steps(i).row == 0 || steps(i).is_flat({2, loop_.size(0)}));
    }
    const int64_t shortest =
        joins_freely && loop_.size(1) > square_side ? block_length / 8 : short_row;
    return is_plain && (loop_.rank() <= 1 || loop_.size(0) >= shortest);
  }

  /// Whether panels suit it: every operand is plain along the rows, or is transposed.
  bool has_panels() const {
    bool suits = is_transposed_ && steps(0).column == 1 && loop_.size(0) >= panel.rows &&
                 loop_.size(1) >= square_side && loop_.numel() > panel.count();
    for (size_t i = 1; i < operands_; ++i) {
      suits = suits && (steps(i).column <= 1 || steps(i).row == 1);
    }
    return suits;
  }

  /// Calls `visit(pointers, extent)` for tiles of at most `capacity` elements. Each thread gets its
  /// own `visit` from `make_visitor`.
  template <class MakeVisitor>
  void run(const Call& call, int64_t capacity, int64_t cost,
           const MakeVisitor& make_visitor) const {
    if (loop_.rank() <= 2 && loop_.numel() <= std::min(capacity, block_length)) {
      return make_visitor()(bases_, Extent{loop_.size(1), loop_.size(0)});
    }

    const Extent tile = choose_tile(capacity);
    const int64_t across = divide_up(loop_.size(0), tile.columns);
    const int64_t per_plane = across * divide_up(loop_.size(1), tile.rows);
    const int64_t tiles = loop_.numel() / (loop_.size(0) * loop_.size(1)) * per_plane;

    parallel_for(call, tiles, grain_for(tile.count() * cost), [&](int64_t begin, int64_t end) {
      auto visit = make_visitor();
      Loop::Cursor plane(loop_, 2, begin / per_plane);
      int64_t row = begin % per_plane / across * tile.rows;
      int64_t column = begin % across * tile.columns;
      for (int64_t i = begin; i < end; ++i) {
        visit(pointers_at(plane.offsets(), row, column),
              Extent{std::min(tile.rows, loop_.size(1) - row),
                     std::min(tile.columns, loop_.size(0) - column)});
        if ((column += tile.columns) >= loop_.size(0)) {
          column = 0;
          row += tile.rows;
        }
        if (row >= loop_.size(1)) {
          row = 0;
          plane.advance();
        }
      }
    });
  }

 private:
  // Finds an input whose elements lie closest along some outer dimension, and makes that the rows.
  bool bring_transposed_dimension_inward() {
    for (size_t i = 1; i < operands_; ++i) {
      size_t closest = 0;
      for (size_t d = 1; d < loop_.rank(); ++d) {
        const int64_t stride = loop_.strides(d)[i];
        closest = stride != 0 && stride < loop_.strides(closest)[i] ? d : closest;
      }
      if (closest != 0) {
        loop_.swap(1, closest);
        return true;
      }
    }
    return false;
  }

  Extent choose_tile(int64_t capacity) const {
    if (is_transposed_ && capacity > block_length) {
      return {std::min(loop_.size(1), capacity / panel.columns),
              std::min(loop_.size(0), panel.columns)};
    }
    const int64_t widest =
        is_transposed_ ? block_length / std::min(loop_.size(1), square_side) : capacity;
    const int64_t columns = std::min(loop_.size(0), widest);
    return {std::min(loop_.size(1), capacity / columns), columns};
  }

  Pointers pointers_at(const Loop::Offsets& plane, int64_t row, int64_t column) const {
    Pointers pointers{};
    for (size_t i = 0; i < operands_; ++i) {
      const int64_t offset = plane[i] + row * steps(i).row + column * steps(i).column;
      pointers[i] = bases_[i] + offset * element_sizes_[i];
    }
    return pointers;
  }

  Loop loop_;
  size_t operands_;
  Pointers bases_{};
  Loop::Offsets element_sizes_{};
  bool is_transposed_;
};

// Runs a row function on the operands' own memory.
class PlainVisitor {
 public:
  PlainVisitor(const Tiling& tiling, RowFunction function) : function_(function) {
    for (size_t i = 0; i < max_inputs; ++i) {
      row_.steps[i] = tiling.steps(1 + i).column;
    }
    for (size_t i = 0; i < row_bytes_.size(); ++i) {
      row_bytes_[i] = tiling.row_bytes(i);
    }
  }

  /// For an input that the caller has copied into rows of its own.
  void set_rows(size_t input, int64_t row_bytes) {
    row_.steps[input] = 1;
    row_bytes_[1 + input] = row_bytes;
  }

  void operator()(const Tiling::Pointers& tile, Extent extent) {
    row_.count = extent.columns;
    for (int64_t row = 0; row < extent.rows; ++row) {
      row_.out = tile[0] + row * row_bytes_[0];
      for (size_t i = 0; i < max_inputs; ++i) {
        row_.inputs[i] = tile[1 + i] + row * row_bytes_[1 + i];
      }
      function_(row_);
    }
  }

 private:
  RowFunction function_;
  Row row_{};
  Loop::Offsets row_bytes_{};
};

// Copies each transposed input's panel into rows, and runs a row function on those.
class PanelVisitor {
 public:
  /// The most rows of a panel for which there is room.
  static int64_t rows_for(const Tiling& tiling, List<Strided> inputs) {
    size_t column_bytes = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      column_bytes += tiling.steps(1 + i).column > 1 ? size_of(inputs[i].dtype) : 0;
    }
    return panel.rows * sizeof(float) / std::bit_ceil(std::max(column_bytes, sizeof(float)));
  }

  PanelVisitor(const Tiling& tiling, List<Strided> inputs, RowFunction function)
      : tiling_(tiling), inputs_(inputs), rows_(tiling, function) {
    std::byte* next = room_;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (tiling.steps(1 + i).column > 1) {
        const int64_t row_bytes = row_step * static_cast<int64_t>(size_of(inputs[i].dtype));
        copies_[i] = std::exchange(next, next + rows_for(tiling, inputs) * row_bytes);
        rows_.set_rows(i, row_bytes);
      }
    }
  }
  PanelVisitor(const PanelVisitor&) = delete;
  PanelVisitor& operator=(const PanelVisitor&) = delete;

  void operator()(Tiling::Pointers tile, Extent extent) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (copies_[i] != nullptr) {
        move_tile(copies_[i], {row_step, 1}, tile[1 + i], tiling_.steps(1 + i), extent,
                  size_of(inputs_[i].dtype));
        tile[1 + i] = copies_[i];
      }
    }
    rows_(tile, extent);
  }

 private:
  // Not a power of two, which would put a column into few sets of the cache.
  static constexpr int64_t row_step = panel.columns + 16;

  alignas(64) std::byte room_[panel.rows * row_step * sizeof(float)];
  const Tiling& tiling_;
  List<Strided> inputs_;
  PlainVisitor rows_;
  std::array<std::byte*, max_inputs> copies_{};
};

// Runs a row function once for a whole tile, through stages.
class StagingVisitor {
 public:
  StagingVisitor(const Tiling& tiling, const Strided& out, List<Strided> inputs,
                 RowFunction function)
      : tiling_(tiling), function_(function), input_count_(inputs.size()) {
    out_.bind(out.dtype, tiling.steps(0));
    for (size_t i = 0; i < input_count_; ++i) {
      inputs_[i].bind(inputs[i].dtype, tiling.steps(1 + i));
    }
  }

  void operator()(const Tiling::Pointers& tile, Extent extent) {
    Row row{out_.destination(tile[0], extent), extent.count(), {}, {}};
    for (size_t i = 0; i < input_count_; ++i) {
      const bool is_uniform = tiling_.steps(1 + i).is_uniform(extent);
      row.inputs[i] = inputs_[i].read(tile[1 + i], is_uniform ? Extent{1, 1} : extent);
      row.steps[i] = is_uniform ? 0 : 1;
    }
    function_(row);
    out_.write(tile[0], extent);
  }

 private:
  Stage out_;
  std::array<Stage, max_inputs> inputs_;
  const Tiling& tiling_;
  RowFunction function_;
  size_t input_count_;
};

// Not inlined, which keeps the visitor's room out of the frames of other calls.
[[gnu::noinline]] void map_panels(const Call& call, const Tiling& tiling, List<Strided> inputs,
                                  RowFunction function, int64_t cost) {
  tiling.run(call, PanelVisitor::rows_for(tiling, inputs) * panel.columns, cost + 1,
             [&] { return PanelVisitor(tiling, inputs, function); });
}

// The number of elements if the two are plain arrays of the same sizes, and otherwise 0.
int64_t common_length(const Strided& a, const Strided& b) {
  int64_t length = a.sizes == b.sizes ? 1 : 0;
  for (size_t d = a.sizes.size(); d-- > 0 && length > 0;) {
    const bool is_plain = a.sizes[d] == 1 || (a.strides[d] == length && b.strides[d] == length);
    length = is_plain ? length * a.sizes[d] : 0;
  }
  return length;
}

}  // namespace

void map(const Call& call, const Strided& out, List<Strided> inputs, RowFunction function,
         int64_t cost) {
  const Tiling tiling(out, inputs);
  if (tiling.empty()) {
    return;
  }
  bool has_halves = is_half(out.dtype);
  for (const Strided& input : inputs) {
    has_halves = has_halves || is_half(input.dtype);
  }

  if (!has_halves && tiling.has_plain_rows()) {
    const int64_t capacity = std::min(unstaged_length, grain_for(cost));
    tiling.run(call, capacity, cost, [&] { return PlainVisitor(tiling, function); });
  } else if (!has_halves && tiling.has_panels()) {
    map_panels(call, tiling, inputs, function, cost);
  } else {
    tiling.run(call, block_length, cost + 1,
               [&] { return StagingVisitor(tiling, out, inputs, function); });
  }
}

void move_elements(const Call& call, const Strided& target, const Strided& source) {
  if (const int64_t count = common_length(target, source); count > 0 && count < work_per_thread) {
    std::memmove(target.data, source.data, count * size_of(target.dtype));
    return;
  }
  const Tiling tiling(target, {source});
  if (tiling.empty()) {
    return;
  }
  const auto move = [&](const Tiling::Pointers& tile, Extent extent) {
    move_tile(tile[0], tiling.steps(0), tile[1], tiling.steps(1), extent, size_of(target.dtype));
  };
  if (tiling.has_plain_rows()) {
    tiling.run(call, unstaged_length, 1, [&] { return move; });
  } else {
    tiling.run(call, tiling.has_panels() ? panel.count() : block_length, 2, [&] { return move; });
  }
}

}  // namespace keyrail::cpu
