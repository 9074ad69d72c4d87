// The activations that a fused operator may end with. activation-inl.hpp computes them.
#pragma once

#include <keyrail/error.hpp>

#include <array>
#include <string_view>

namespace keyrail::cpu {

enum class Activation {
  none,
  relu,
  relu6,
  hardswish,
  hardsigmoid,
  sigmoid,
  tanh,
  silu,
  gelu,
  gelu_tanh,
  elu,
};

inline Activation activation_named(std::string_view name) {
  static constexpr std::array<std::string_view, 11> names = {
      "none", "relu", "relu6", "hardswish", "hardsigmoid", "sigmoid",
      "tanh", "silu", "gelu",  "gelu_tanh", "elu"};
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) {
      return static_cast<Activation>(i);
    }
  }
  fail(ErrorKind::value, "there is no activation \"", printable(name), "\"");
}

}  // namespace keyrail::cpu
