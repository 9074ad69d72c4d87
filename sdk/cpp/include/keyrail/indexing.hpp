// The geometry of indexing by tensors, for the shape rules and kernels of `index` and `index_put_`.
#pragma once

#include <keyrail/tensor.hpp>

#include <vector>

namespace keyrail {

/// Which elements of `self` a list of indices selects. At a position `p` in `sizes`, it is the one
///
///     dot(p, self_strides) + the sum over `indexed` of offset(index at dot(p, index_strides))
///
/// elements after the first of `self`.
struct IndexSelection {
  /// A dimension of `self` that has an index tensor.
  struct Indexed {
    Tensor index;
    /// Those of `index`, along `sizes`.
    Dims index_strides;
    int64_t dim;
    int64_t size;
    int64_t stride;

    /// For one value of the index, which may count from the end. Fails if it is out of range.
    int64_t offset(int64_t value) const {
      if (value < -size || value >= size) [[unlikely]] {
        fail(ErrorKind::index, "index ", value, " is out of range for dimension ", dim, " of size ",
             size);
      }
      return (value < 0 ? value + size : value) * stride;
    }
  };

  /// `indices` are integer tensors or None, for the leading dimensions. Reads no elements.
  IndexSelection(const Tensor& self, TensorList indices);

  /// Of the result of `index`. The values of `index_put_` broadcast to them.
  Dims sizes;
  /// Those of `self`, along `sizes`: 0 where the index tensors vary.
  Dims self_strides;
  /// The index tensors vary along the dimensions [first, first + count) of `sizes`.
  size_t first = 0;
  size_t count = 0;
  /// Never empty.
  std::vector<Indexed> indexed;
};

}  // namespace keyrail
