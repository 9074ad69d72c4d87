#include "complex_numbers.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace keyrail::model {
namespace {

template <class Real>
Tensor tensor_of(JsonView parts, DType dtype) {
  const std::array numbers{static_cast<Real>(parts["real"].real()),
                           static_cast<Real>(parts["imag"].real())};
  Tensor made = Tensor::empty({}, dtype);
  std::memcpy(made.bytes(), numbers.data(), sizeof(numbers));
  return made;
}

}  // namespace

std::optional<std::string> overload_for_complex(std::string_view op) {
  constexpr std::array<std::string_view, 11> arithmetic = {
      "aten::add",  "aten::add_", "aten::sub",  "aten::sub_", "aten::rsub", "aten::mul",
      "aten::mul_", "aten::div",  "aten::div_", "aten::eq",   "aten::ne"};
  const std::string_view name = op.substr(0, op.find('.'));
  const std::string_view overload = op.substr(name.size());
  if (std::ranges::count(arithmetic, name) == 0 ||
      (overload != ".Tensor" && overload != ".Scalar")) {
    return std::nullopt;
  }
  return text(name, ".Tensor");
}

// Unlike a number, a complex128 tensor would widen a result of integers or of 0-d tensors.
Tensor complex_operand(JsonView parts, DType result) {
  return result == DType::complex64 ? tensor_of<float>(parts, result)
                                    : tensor_of<double>(parts, DType::complex128);
}

}  // namespace keyrail::model
