// What every loss ends with. Each is computed in float32 for 16-bit floats, and rounded once.
#pragma once

#include "rules/promotion.hpp"

#include <keyrail/aten.hpp>

namespace keyrail::aten {

/// Numbered as in PyTorch.
enum class Reduction : int64_t { none, mean, sum };

inline Reduction reduction_of(int64_t number) {
  if (number < 0 || number > 2) {
    fail(ErrorKind::value, "reduction must be 0 (none), 1 (mean) or 2 (sum), got ", number);
  }
  return Reduction{number};
}

inline Tensor reduced(const Tensor& losses, int64_t reduction, DType dtype) {
  const Reduction how = reduction_of(reduction);
  if (how == Reduction::none) {
    return losses.to(dtype);
  }
  return (how == Reduction::mean ? mean(losses) : sum(losses)).to(dtype);
}

/// The dtype that they promote to, or the default one if that is not floating.
template <class... Tensors>
DType loss_dtype(const Tensors&... tensors) {
  const DType dtype = result_type({box(tensors)...});
  return is_floating(dtype) ? dtype : default_dtype;
}

}  // namespace keyrail::aten
