// Moving two-dimensional pieces of tensors, between strided memory and plain arrays.
#pragma once

#include <keyrail/dtype.hpp>

#include "engines/row.hpp"

namespace keyrail::cpu {

/// The most elements that a Stage holds: few enough that every operand's fit in the L1 cache.
inline constexpr int64_t block_length = 1024;

/// A tile's strides, in elements.
struct Steps {
  int64_t row;
  int64_t column;

  /// Whether a tile with these strides is one plain array.
  bool is_flat(Extent extent) const {
    return (column == 1 || extent.columns == 1) && (row == extent.columns || extent.rows == 1);
  }
  /// Whether it is one element, repeated.
  bool is_uniform(Extent extent) const {
    return (column == 0 || extent.columns == 1) && (row == 0 || extent.rows == 1);
  }
};

/// The dtype in which row functions see elements of `stored`.
constexpr DType computed_dtype(DType stored) { return is_half(stored) ? DType::float32 : stored; }

/// Calls `visit` with a zero of the unsigned type of that size, for work that only moves elements.
template <class Visitor>
void visit_element_size(size_t size, const Visitor& visit) {
  switch (size) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    default:
      return visit(uint64_t{});
  }
}

void move_tile(void* to, Steps to_steps, const void* from, Steps from_steps, Extent extent,
               size_t element_size);

/// Shows one operand's tiles as plain arrays of the computed dtype: in place if they already are,
/// and otherwise through a block of its own, in which case they hold at most `block_length`.
class Stage {
 public:
  void bind(DType dtype, Steps steps);

  /// A tile that is read twice in succession, as a broadcast row is, is gathered once.
  const void* read(const std::byte* tile, Extent extent) {
    if (is_in_place(extent)) {
      return tile;
    }
    if (tile != held_ || extent != held_extent_) {
      gather(tile, extent);
    }
    return block_;
  }

  /// Where to put a tile's elements before calling `write`.
  void* destination(std::byte* tile, Extent extent) { return is_in_place(extent) ? tile : block_; }

  void write(std::byte* tile, Extent extent) {
    if (!is_in_place(extent)) {
      scatter(tile, extent);
    }
  }

 private:
  bool is_in_place(Extent extent) const { return !is_half(dtype_) && steps_.is_flat(extent); }
  void gather(const std::byte* tile, Extent extent);
  void scatter(std::byte* tile, Extent extent);
  // Floats fill only half of the block, which leaves the rest for their 16-bit form.
  std::byte* halves() { return block_ + block_length * sizeof(float); }

  alignas(64) std::byte block_[block_length * sizeof(double)];
  DType dtype_;
  Steps steps_;
  const std::byte* held_;
  Extent held_extent_;
};

}  // namespace keyrail::cpu
