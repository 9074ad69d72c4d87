// Copies and conversions for kernels to use, with no call through the dispatcher.
#pragma once

#include "engines/map.hpp"

namespace keyrail::cpu {

/// `source` broadcasts to `target`, and may have any dtype.
void copy_into(const Call& call, const Strided& target, const Strided& source);

void fill(const Call& call, const Tensor& target, Scalar value);

/// The tensor itself if it is contiguous and of that dtype, or is None; otherwise a copy that is.
Tensor as_contiguous(const Call& call, const Tensor& tensor, DType dtype);

/// A view in which `dim` is the last dimension. In `as_contiguous` of it, each line along `dim` is
/// a plain array.
Tensor moved_last(const Tensor& tensor, int64_t dim);

/// Calls `compute` with a contiguous tensor of `dtype` to fill, whose elements end up in `out`.
template <class Compute>
void write_contiguous(const Call& call, const Tensor& out, DType dtype, const Compute& compute) {
  const bool is_direct = out.is_contiguous() && out.dtype() == dtype;
  const Tensor staged = is_direct ? Tensor() : Tensor::empty(out.sizes(), dtype, out.device());
  compute(is_direct ? out : staged);
  if (!is_direct) {
    copy_into(call, out, staged);
  }
}

}  // namespace keyrail::cpu
