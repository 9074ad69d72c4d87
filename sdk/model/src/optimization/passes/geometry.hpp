// Comparing the sizes and strides of tensors.
#pragma once

#include <keyrail/tensor.hpp>

#include <algorithm>
#include <numeric>

namespace keyrail::model {

/// For tensors of equal sizes: whether each element lies at the same place in its storage.
inline bool has_same_layout(const Tensor& left, const Tensor& right) {
  for (int64_t d = 0; d < left.dim(); ++d) {
    if (left.size(d) > 1 && left.stride(d) != right.stride(d)) {
      return left.numel() == 0;
    }
  }
  return left.storage_offset() == right.storage_offset();
}

inline bool has_same_type(const Tensor& left, const Tensor& right) {
  return left.dtype() == right.dtype() && left.sizes() == right.sizes();
}

/// Whether they are the same elements of the same memory.
inline bool coincide(const Tensor& left, const Tensor& right) {
  return left.raw()->storage == right.raw()->storage && has_same_type(left, right) &&
         has_same_layout(left, right);
}

/// 0, 1, 2 and so on.
inline Dims plain_order(int64_t rank) {
  Dims order = Dims::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// The dimensions, from the one with the longest stride.
inline Dims memory_order(const Tensor& tensor) {
  Dims order = plain_order(tensor.dim());
  if (!tensor.is_contiguous()) {
    std::ranges::stable_sort(order, std::greater(), [&](int64_t d) { return tensor.stride(d); });
  }
  return order;
}

/// The permutation that undoes `order`.
inline Dims inverse_of(IntList order) {
  Dims inverse(order);
  for (int64_t d = 0; d < order.length(); ++d) {
    inverse[order[d]] = d;
  }
  return inverse;
}

}  // namespace keyrail::model
