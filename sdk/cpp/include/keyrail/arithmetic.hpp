// C++ operators on tensors. Each works element by element and broadcasts, so `a == b` is a tensor
// of bools: for one answer, call `equal(a, b)`.
#pragma once

#include <keyrail/detail/lazy_operator.hpp>

namespace keyrail {

namespace detail {

/// Two operands, of which at least one is not a plain number.
template <class Left, class Right>
concept TensorOperands =
    std::convertible_to<Left, Operand> && std::convertible_to<Right, Operand> &&
    !(std::convertible_to<Left, Scalar> && std::convertible_to<Right, Scalar>);

template <size_t length>
struct OperatorName {
  constexpr OperatorName(const char (&name)[length]) {
    for (size_t i = 0; i < length; ++i) {
      text[i] = name[i];
    }
  }
  char text[length]{};
};

template <OperatorName name, class... Operands>
Tensor call_named(const Operands&... operands) {
  static constinit LazyOperator op(name.text);
  return op.call<Tensor>({box(operands)...});
}

}  // namespace detail

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator+(const Left& left, const Right& right) {
  return detail::call_named<"aten::add.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator-(const Left& left, const Right& right) {
  return detail::call_named<"aten::sub.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator*(const Left& left, const Right& right) {
  return detail::call_named<"aten::mul.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator/(const Left& left, const Right& right) {
  return detail::call_named<"aten::div.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator%(const Left& left, const Right& right) {
  return detail::call_named<"aten::remainder.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator&(const Left& left, const Right& right) {
  return detail::call_named<"aten::bitwise_and.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator|(const Left& left, const Right& right) {
  return detail::call_named<"aten::bitwise_or.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator^(const Left& left, const Right& right) {
  return detail::call_named<"aten::bitwise_xor.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator==(const Left& left, const Right& right) {
  return detail::call_named<"aten::eq.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator!=(const Left& left, const Right& right) {
  return detail::call_named<"aten::ne.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator<(const Left& left, const Right& right) {
  return detail::call_named<"aten::lt.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator<=(const Left& left, const Right& right) {
  return detail::call_named<"aten::le.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator>(const Left& left, const Right& right) {
  return detail::call_named<"aten::gt.Tensor">(left, right);
}

template <class Left, detail::TensorOperands<Left> Right>
Tensor operator>=(const Left& left, const Right& right) {
  return detail::call_named<"aten::ge.Tensor">(left, right);
}

inline Tensor operator-(const Tensor& tensor) { return detail::call_named<"aten::neg">(tensor); }

inline Tensor operator~(const Tensor& tensor) {
  return detail::call_named<"aten::bitwise_not">(tensor);
}

// These write to the tensor's elements, as in PyTorch: every holder of it sees the change.

inline const Tensor& operator+=(const Tensor& target, Operand other) {
  detail::call_named<"aten::add_.Tensor">(target, other);
  return target;
}

inline const Tensor& operator-=(const Tensor& target, Operand other) {
  detail::call_named<"aten::sub_.Tensor">(target, other);
  return target;
}

inline const Tensor& operator*=(const Tensor& target, Operand other) {
  detail::call_named<"aten::mul_.Tensor">(target, other);
  return target;
}

inline const Tensor& operator/=(const Tensor& target, Operand other) {
  detail::call_named<"aten::div_.Tensor">(target, other);
  return target;
}

}  // namespace keyrail
