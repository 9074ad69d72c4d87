#pragma once

#include <keyrail/aten.hpp>
#include <keyrail/fused.hpp>

namespace keyrail::fused {

inline Tensor activate(const Tensor& x, std::string_view name) {
  switch (activation_named(name)) {
    case Activation::none:
      return x;
    case Activation::gelu_tanh:
      return gelu(x, "tanh");
    default:
      return Operator(text("aten::", name)).call(x);
  }
}

}  // namespace keyrail::fused
