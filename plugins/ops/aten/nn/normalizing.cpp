#include "nn/normalizing.hpp"

#include "nn/images.hpp"
#include "rules/promotion.hpp"
#include "rules/requirements.hpp"

#include <keyrail/aten.hpp>

namespace keyrail::aten {

DType check_parameters(const Tensor& input, List<Parameter> parameters, IntList sizes) {
  require_floating("input", input);
  const Parameter* first = nullptr;
  for (const Parameter& parameter : parameters) {
    if (parameter.tensor) {
      first = first != nullptr ? first : &parameter;
      require_sizes(parameter.name, parameter.tensor, sizes);
      require_same_dtype(parameter.name, parameter.tensor, first->name, first->tensor);
    }
  }
  if (first == nullptr) {
    return input.dtype();
  }
  if (!is_half(input.dtype()) || first->tensor.dtype() != DType::float32) {
    require_same_dtype(first->name, first->tensor, "input", input);
  }
  return first->tensor.dtype();
}

Results in_float32(Call& call) {
  const Tensor& input = call.arg<Tensor>(0);
  Results results = call_on(call, input.to(DType::float32));
  results.set(0, results.tensor().to(input.dtype()));
  return results;
}

Standardized standardize(const Tensor& input, IntList dims, double eps) {
  const Tensor x = widened(input);
  const Tensor center = mean(x, dims, true);
  const Tensor centered = x - center;
  const Tensor variance = mean(centered * centered, dims, true);
  const Tensor rstd = rsqrt(variance + eps);
  return {centered * rstd, center, variance, rstd};
}

Tensor scale_and_shift(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const Tensor scaled = weight ? x * weight : x;
  return bias ? scaled + bias : scaled;
}

Tensor along_channels(const Tensor& vector, const Tensor& input) {
  if (!vector) {
    return {};
  }
  Dims sizes = Dims::filled(input.dim() - 1, 1);
  sizes[0] = vector.size(0);
  return reshape(widened(vector), sizes);
}

}  // namespace keyrail::aten
