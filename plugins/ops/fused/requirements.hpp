// Checks that the shape rules share. Each passes a tensor that is None.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::fused {

inline void require_floating(std::string_view name, const Tensor& tensor) {
  if (tensor && !is_floating(tensor.dtype())) {
    fail(ErrorKind::type, name, " must have a floating dtype, got ", tensor);
  }
}

/// That it has the dtype and the device of `input`.
inline void require_like(std::string_view name, const Tensor& tensor, const Tensor& input) {
  if (tensor && tensor.dtype() != input.dtype()) {
    fail(ErrorKind::type, "input and ", name, " must have one dtype, got ", input, " and ", tensor);
  }
  if (tensor && tensor.device() != input.device()) {
    fail(ErrorKind::value, "input and ", name, " must be on one device, got ", input.device(),
         " and ", tensor.device());
  }
}

/// The same, and that it has these sizes.
inline void require_like(std::string_view name, const Tensor& tensor, const Tensor& input,
                         IntList sizes) {
  require_like(name, tensor, input);
  if (tensor && tensor.sizes() != sizes) {
    fail(ErrorKind::value, name, " must have the sizes ", sizes, ", got ", tensor);
  }
}

}  // namespace keyrail::fused
