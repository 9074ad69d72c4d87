// Reading the arithmetic that made a tensor, however it was spelled.
#pragma once

#include "editor.hpp"

namespace keyrail::model {

/// Whether the call adds its two operands, with no factor.
inline bool is_plain_sum(const TracedCall& call) {
  return is(call, "aten::add.Tensor") && number_at(call, 2) == 1;
}

/// The first value that `match(one, other)` finds, for the call's two operands in either order.
template <class Match>
TensorId either_way(const TracedCall& call, const Match& match) {
  const TensorId left = tensor_at(call, 0);
  const TensorId right = tensor_at(call, 1);
  if (left == no_tensor || right == no_tensor) {
    return no_tensor;
  }
  const TensorId found = match(left, right);
  return found != no_tensor ? found : match(right, left);
}

/// A tensor, and a number that was applied to it.
struct Applied {
  TensorId tensor;
  double number;
};

/// For a call that multiplies or divides a tensor by a number: the factor.
inline std::optional<Applied> as_scaled(const TracedCall* call) {
  if (call == nullptr || !is_any(*call, {"aten::mul.Tensor", "aten::div.Tensor"}) ||
      tensor_at(*call, 0) == no_tensor || !number_at(*call, 1)) {
    return std::nullopt;
  }
  const double number = *number_at(*call, 1);
  return Applied{tensor_at(*call, 0), is(*call, "aten::mul.Tensor") ? number : 1 / number};
}

/// For a call that adds a number to a tensor.
inline std::optional<Applied> as_shifted(const TracedCall* call) {
  if (call == nullptr || !is_plain_sum(*call) || tensor_at(*call, 0) == no_tensor ||
      !number_at(*call, 1)) {
    return std::nullopt;
  }
  return Applied{tensor_at(*call, 0), *number_at(*call, 1)};
}

/// For a call that raises a tensor to a power: the exponent.
inline std::optional<Applied> as_power(const TracedCall* call) {
  if (call == nullptr || call->arguments.empty() || tensor_at(*call, 0) == no_tensor) {
    return std::nullopt;
  }
  const TensorId base = tensor_at(*call, 0);
  if (is(*call, "aten::pow.Tensor_Scalar")) {
    return Applied{base, *number_at(*call, 1)};
  }
  if (is(*call, "aten::square") || (is(*call, "aten::mul.Tensor") && tensor_at(*call, 1) == base)) {
    return Applied{base, 2};
  }
  for (const auto& [op, exponent] :
       {std::pair("aten::sqrt", 0.5), {"aten::rsqrt", -0.5}, {"aten::reciprocal", -1}}) {
    if (is(*call, op)) {
      return Applied{base, exponent};
    }
  }
  return std::nullopt;
}

/// 16-bit floats are left as they were written, since each step rounds them.
inline bool is_wide_float(DType dtype) { return is_floating(dtype) && !is_half(dtype); }

}  // namespace keyrail::model
