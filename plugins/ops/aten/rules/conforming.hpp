// Brings arguments into the dtype or the rank that a formula needs.
#pragma once

#include "rules/promotion.hpp"

#include <keyrail/aten.hpp>

namespace keyrail::aten {

/// The dtype of a function's result that is never a whole number.
inline DType floating_dtype(DType dtype) {
  return category_of(dtype) < Category::floating ? default_dtype : dtype;
}

inline DType common_dtype(Operand left, Operand right) {
  return result_type({left.raw(), right.raw()});
}

/// A number becomes a 0-d tensor on `device`.
inline Tensor as_tensor(Operand operand, DType dtype, Device device) {
  return operand.is_tensor() ? operand.tensor().to(dtype)
                             : scalar_tensor(cast_number(operand.number(), dtype), dtype, device);
}

/// For operators that take a 0-d tensor as a vector of one element.
inline Tensor with_a_dimension(const Tensor& x) { return x.dim() == 0 ? unsqueeze(x, 0) : x; }

/// The elements of `vector`, laid along one dimension of `like` so that they broadcast with it.
inline Tensor laid_along(const Tensor& vector, int64_t dim, const Tensor& like) {
  Dims sizes = Dims::filled(like.dim(), 1);
  if (like.dim() > 0) {
    sizes[wrap_dim(dim, like.dim())] = vector.numel();
  }
  return reshape(vector, sizes);
}

}  // namespace keyrail::aten
