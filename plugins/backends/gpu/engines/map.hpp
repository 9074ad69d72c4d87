// The engine for pointwise work.
#pragma once

#include "device/map.hpp"
#include "engines/queue.hpp"

namespace keyrail::gpu {

/// Describes one pointwise launch. The sizes and strides that it is given must outlive `run`.
class Map {
 public:
  Map(const Array& out, IntList sizes, IntList strides) : sizes_(sizes), out_strides_(strides) {
    args_.out = out;
  }
  explicit Map(const Tensor& out) : Map(array_of(out), out.sizes(), out.strides()) {}

  /// These three add the next input. Elements broadcast to the result.
  Map& elements(const Array& array, IntList sizes, IntList strides);
  Map& number(Constant constant);
  /// A number is taken in the type that `dtype` is computed in.
  Map& operand(const Operand& operand, DType dtype);

  Map& function(Function function, Constant first = {}, Constant second = {});

  void run(Queue& queue, const Variants<MapArgs>& kernels);

 private:
  void launch(Queue& queue, Kernel<MapArgs> kernel, const Loop& loop, int width);
  void run_with_remainder(Queue& queue, const Variants<MapArgs>& kernels, const Loop& loop);

  MapArgs args_{};
  IntList sizes_;
  IntList out_strides_;
  std::array<Dims, MapArgs::max_inputs> strides_;
  size_t count_ = 0;
};

/// The same elements as integers of their size, for the kernels that only move bits.
Array as_bits(Array array);
/// The bits of `number` as an element of `dtype`.
Constant bits_of(Scalar number, DType dtype);

/// The number after rounding to `dtype`, which matters only for the 16-bit floats.
Operand rounded(const Operand& operand, DType dtype);

}  // namespace keyrail::gpu
