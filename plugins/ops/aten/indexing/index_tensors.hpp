// The form in which kernels get index tensors: int64, and on the device of what they index.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::aten {

/// Fails unless `index` is int32 or int64.
inline bool is_plain_index(const Tensor& index, const Tensor& self) {
  if (index.dtype() != DType::int64 && index.dtype() != DType::int32) {
    fail(ErrorKind::type, "indices must be int64 or int32, got ", index);
  }
  // Only host indices are moved. For any other pair of devices the core reports the mismatch.
  return index.dtype() == DType::int64 &&
         (index.device() == self.device() || !index.device().is_host());
}

inline Tensor plain_index(const Tensor& index, const Tensor& self) {
  return (index.device().is_host() ? index.to(self.device()) : index).to(DType::int64);
}

}  // namespace keyrail::aten
