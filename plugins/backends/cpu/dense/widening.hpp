// Dense kernels compute in float32, float64 or int64, and convert the other dtypes on the way.
#pragma once

#include <keyrail/call.hpp>

#include "copy.hpp"

namespace keyrail::cpu {

/// Narrowing an int64 sum wraps it just as summing in the narrow type would have.
inline DType wide_dtype(DType dtype) {
  if (is_half(dtype)) {
    return DType::float32;
  }
  return is_floating(dtype) ? dtype : DType::int64;
}

/// The tensor itself, strides and all, if it is wide already or is None.
inline Tensor widened(const Call& call, const Tensor& tensor) {
  if (!tensor || tensor.dtype() == wide_dtype(tensor.dtype())) {
    return tensor;
  }
  return as_contiguous(call, tensor, wide_dtype(tensor.dtype()));
}

/// Has `compute(result)` fill a contiguous, wide tensor, which is `out` or is then copied to it.
template <class Compute>
void compute_wide(const Call& call, const Tensor& out, const Compute& compute) {
  if (out.numel() > 0) {
    write_contiguous(call, out, wide_dtype(out.dtype()), compute);
  }
}

}  // namespace keyrail::cpu
