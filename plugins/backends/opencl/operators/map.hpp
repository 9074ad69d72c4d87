// The host's side of kernels/map.cl, on which the other operators build.
#pragma once

#include "operators/queue.hpp"

namespace keyrail::opencl {

/// out = function(a, b, c), computed as for `dtype`. Tensors broadcast, and may have other dtypes.
void map(const Queue& queue, Function function, DType dtype, const Tensor& out, const Operand& a,
         const Operand& b = 0, const Operand& c = 0);

void copy(const Queue& queue, const Tensor& out, const Tensor& source);

/// The tensor or a copy, in `dtype`: contiguous, and at the start of its buffer.
Tensor packed(const Queue& queue, const Tensor& tensor, DType dtype);

}  // namespace keyrail::opencl
