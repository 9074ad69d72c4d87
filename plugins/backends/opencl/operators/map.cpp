#include "operators/map.hpp"

#include "operators/geometry.hpp"

namespace keyrail::opencl {
namespace {

// A tensor or a number, in the one form that the kernel takes.
struct Input {
  Input(const Operand& operand, IntList sizes) : strides(Dims::filled(sizes.length(), 0)) {
    if (operand.is_tensor()) {
      tensor = operand.tensor();
      dtype = tensor.dtype();
      strides = broadcast_strides(tensor, sizes);
      start = tensor.storage_offset();
    } else {
      number = operand.number();
    }
  }

  Tensor tensor;
  DType dtype = {};
  Dims strides;
  int64_t start = 0;
  Scalar number;
};

}  // namespace

void map(const Queue& queue, Function function, DType dtype, const Tensor& out, const Operand& a,
         const Operand& b, const Operand& c) {
  const Input x(a, out.sizes());
  const Input y(b, out.sizes());
  const Input z(c, out.sizes());
  const Loop loop(out.sizes(), {out.strides(), x.strides, y.strides, z.strides});
  for (const Walk& walk : walks_of(loop, {out.storage_offset(), x.start, y.start, z.start})) {
    queue.launch("map", dtype, walk.count,
                 {walk, function, out, out.dtype(),              //
                  x.tensor, x.dtype, Argument(x.number, dtype),  //
                  y.tensor, y.dtype, Argument(y.number, dtype),  //
                  z.tensor, z.dtype, Argument(z.number, dtype),  //
                  queue.fault_record(), queue.op_name()});
  }
}

void copy(const Queue& queue, const Tensor& out, const Tensor& source) {
  if (out.dtype() == source.dtype()) {
    // As integers, even the bits of a NaN arrive.
    return map(queue, MAP_COPY, DType::int64, as_bits(out), as_bits(source));
  }
  const bool by_target = out.dtype() == DType::float64 || !is_floating(source.dtype());
  map(queue, MAP_COPY, by_target ? out.dtype() : source.dtype(), out, source);
}

Tensor packed(const Queue& queue, const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype && tensor.is_contiguous() && tensor.storage_offset() == 0) {
    return tensor;
  }
  Tensor result = queue.empty(tensor.sizes(), dtype);
  copy(queue, result, tensor);
  return result;
}

}  // namespace keyrail::opencl
