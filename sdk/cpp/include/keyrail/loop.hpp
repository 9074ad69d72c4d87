// The geometry of loops over strided tensors, which is the same on every device.
#pragma once

#include <keyrail/tensor.hpp>

#include <array>

namespace keyrail {

/// The strides that stretch an operand to `target`, which its sizes must broadcast to.
Dims broadcast_strides(IntList sizes, IntList strides, IntList target);

inline Dims broadcast_strides(const Tensor& tensor, IntList target) {
  return broadcast_strides(tensor.sizes(), tensor.strides(), target);
}

/// A nest of loops that visits each position of some sizes once, in as few dimensions as its
/// operands' strides allow. Dimension 0 is the innermost. Past `rank`, sizes are 1 and strides 0.
class Loop {
 public:
  static constexpr size_t max_operands = 4;
  /// One for each operand, in elements.
  using Offsets = std::array<int64_t, max_operands>;

  enum class Order {
    /// That of the first operand's memory.
    memory,
    /// Row-major, for when the order of visits shows in the result.
    logical,
  };

  /// `strides` holds a list for each operand, as long as `sizes`.
  Loop(IntList sizes, List<IntList> strides, Order order = Order::memory);

  size_t rank() const { return rank_; }
  int64_t numel() const { return numel_; }
  int64_t size(size_t d) const { return d < rank_ ? dims_[d].size : 1; }
  Offsets strides(size_t d) const { return d < rank_ ? dims_[d].strides : Offsets{}; }

  /// Exchanges two dimensions below `rank`.
  void swap(size_t a, size_t b) { std::swap(dims_[a], dims_[b]); }

  /// Steps through the dimensions from `first` outwards, like an odometer. It borrows the loop.
  class Cursor {
   public:
    /// Starts after `position` steps. The loop must not be empty.
    Cursor(const Loop& loop, size_t first, int64_t position);

    const Offsets& offsets() const { return offsets_; }

    void advance() {
      for (size_t d = first_; d < loop_.rank_; ++d) {
        const Dimension& dim = loop_.dims_[d];
        if (++counters_[d] < dim.size) {
          move(dim, 1);
          return;
        }
        counters_[d] = 0;
        move(dim, 1 - dim.size);
      }
    }

   private:
    void move(const auto& dim, int64_t steps) {
      for (size_t i = 0; i < max_operands; ++i) {
        offsets_[i] += steps * dim.strides[i];
      }
    }

    const Loop& loop_;
    size_t first_;
    Offsets offsets_{};
    std::array<int64_t, KR_MAX_DIMS> counters_;
  };

  /// Calls `body(offsets, count)` for each stretch of dimension 0 among the positions [begin, end).
  template <class Body>
  void for_each_run(int64_t begin, int64_t end, const Body& body) const {
    if (begin >= end) {
      return;
    }
    const Offsets steps = strides(0);
    int64_t skipped = begin % size(0);
    for (Cursor cursor(*this, 1, begin / size(0)); begin < end; cursor.advance()) {
      Offsets offsets = cursor.offsets();
      for (size_t i = 0; i < max_operands; ++i) {
        offsets[i] += skipped * steps[i];
      }
      const int64_t count = std::min(size(0) - skipped, end - begin);
      body(offsets, count);
      begin += count;
      skipped = 0;
    }
  }

 private:
  struct Dimension {
    int64_t size;
    Offsets strides;
  };

  void sort();
  void merge();

  size_t rank_ = 0;
  int64_t numel_;
  std::array<Dimension, KR_MAX_DIMS> dims_;
};

/// A reduction as two nests: one over the results, and within it one over what each result folds.
struct ReductionLoops {
  /// Operand 0 is the input and operand 1 the result.
  Loop kept;
  /// Operand 0 is the input.
  Loop reduced;
};

/// No `dims` means all of them. `result` may have the reduced dimensions, with size 1, or lack
/// them.
ReductionLoops reduction_loops(const Tensor& result, const Tensor& input, IntList dims,
                               Loop::Order reduced_order = Loop::Order::memory);

}  // namespace keyrail
