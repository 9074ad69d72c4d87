// Layers whose weights are used in some other way than by one product.
#include "declarations.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// Output k is input1 * weight[k] * input2, plus bias[k].
Tensor bilinear_form(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                     const Tensor& bias) {
  require_rank("weight", weight, 3);
  require_rank("input1", input1, 1, KR_MAX_DIMS);
  require_same_dtype("input1", input1, "weight", weight);
  require_same_dtype("input2", input2, "weight", weight);
  require_sizes("bias", bias, {weight.size(0)});
  Dims sizes = input1.sizes();
  sizes.back() = weight.size(1);
  require_sizes("input1", input1, sizes);
  sizes.back() = weight.size(2);
  require_sizes("input2", input2, sizes);

  const Tensor rows = linear(widened(input2), flatten(widened(weight), 0, 1));
  const Tensor terms = unflatten(rows, -1, weight.sizes().first(2)) * unsqueeze(input1, -2);
  const Tensor result = sum(terms, {-1});
  return (bias ? result + bias : result).to(weight.dtype());
}

// One norm for each slice along `dim`, or one in all if that is -1.
Tensor slice_norms(const Tensor& v, int64_t power, int64_t dim) {
  if (dim == -1) {
    return linalg_vector_norm(v, power);
  }
  Dims others;
  for (int64_t d = 0; d < v.dim(); ++d) {
    if (d != wrap_dim(dim, v.dim())) {
      others.push_back(d);
    }
  }
  return others.empty() ? abs(v) : linalg_vector_norm(v, power, others, true);
}

// `v` gives the direction of each slice, and `g` its length.
std::tuple<Tensor, Tensor> weight_and_norms(const Tensor& v, const Tensor& g, int64_t dim) {
  const Tensor norms = slice_norms(widened(v), 2, dim);
  return {(v * (widened(g) / norms)).to(v.dtype()), norms};
}

Tensor normalized_weight(const Tensor& v, const Tensor& g, int64_t dim) {
  return std::get<0>(weight_and_norms(v, g, dim));
}

}  // namespace

void declare_weights(Declarations& ops) {
  ops.composite(
      "bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor",
      bilinear_form);
  ops.composite("norm_except_dim(Tensor v, int pow=2, int dim=0) -> Tensor", slice_norms);
  ops.composite("_weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor", normalized_weight);
  ops.composite("_weight_norm_interface(Tensor v, Tensor g, int dim=0) -> (Tensor, Tensor)",
                weight_and_norms);
}

}  // namespace keyrail::aten
