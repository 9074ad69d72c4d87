// activation(input · weightᵀ + bias + residual)
#include "activation.hpp"
#include "operators.hpp"
#include "requirements.hpp"

namespace keyrail::fused {
namespace {

void linear_shape(Shapes& out, const Tensor& input, const Tensor& weight, const Tensor& bias,
                  const Tensor& residual, std::string_view activation) {
  require_floating("input", input);
  require_like("weight", weight, input);
  if (input.dim() == 0 || weight.dim() != 2 || input.size(-1) != weight.size(1)) {
    fail(ErrorKind::value, "expected an input of [..., in] and a weight of [out, in], got ", input,
         " and ", weight);
  }
  Dims sizes(input.sizes());
  sizes.back() = weight.size(0);
  require_like("bias", bias, input, {weight.size(0)});
  require_like("residual", residual, input, sizes);
  activation_named(activation);
  out.add(sizes, input.dtype());
}

Tensor linear_formula(const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Tensor& residual, std::string_view activation) {
  const Tensor product = linear(input, weight, bias);
  return activate(residual ? product + residual : product, activation).contiguous();
}

}  // namespace

void add_linear(const Plugin& plugin) {
  plugin.add_operator(
      "fused::linear(Tensor input, Tensor weight, Tensor? bias, Tensor? residual, str activation) "
      "-> Tensor",
      {.shape_rule = closure(linear_shape), .decomposition = closure(linear_formula)});
}

}  // namespace keyrail::fused
