// Copies and fills on one device, with no operator involved.
#pragma once

#include "engines/queue.hpp"

namespace keyrail::gpu {

/// `source` broadcasts to `target`, and is converted to its dtype.
void copy_into(Queue& queue, const Tensor& target, const Tensor& source);
void fill(Queue& queue, const Tensor& target, Scalar value);

/// The tensor itself if it is None or already so.
Tensor as_contiguous(Queue& queue, const Tensor& tensor, DType dtype);
inline Tensor as_contiguous(Queue& queue, const Tensor& tensor) {
  return tensor ? as_contiguous(queue, tensor, tensor.dtype()) : tensor;
}

/// A view with dimension `dim` at position `to`. Both count from the start.
Tensor moved(const Tensor& tensor, int64_t dim, int64_t to);

/// Has `write` fill a contiguous tensor of `dtype`, which is `out` or else is then copied to it.
template <class Write>
void write_contiguous(Queue& queue, const Tensor& out, DType dtype, const Write& write) {
  if (out.is_contiguous() && out.dtype() == dtype) {
    return write(out);
  }
  const Tensor target = queue.empty(out.sizes(), dtype);
  write(target);
  copy_into(queue, out, target);
}

}  // namespace keyrail::gpu
