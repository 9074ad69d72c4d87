// Normalization of each sample by its own statistics: layer, RMS and group norm.
#include "declarations.hpp"
#include "nn/normalizing.hpp"
#include "rules/promotion.hpp"
#include "rules/requirements.hpp"

#include <cfloat>

namespace keyrail::aten {
namespace {

// The result, the mean and the inverse standard deviation.
using WithStatistics = std::tuple<Tensor, Tensor, Tensor>;

// The last dimensions of `input`, which must have the sizes `shape`.
Dims normalized_dims(const Tensor& input, IntList shape) {
  if (shape.empty() || shape.length() > input.dim() ||
      IntList(input.sizes().last(shape.size())) != shape) {
    fail(ErrorKind::value, "normalized_shape must be the last sizes of the input ", input, ", got ",
         shape);
  }
  Dims dims;
  for (int64_t d = input.dim() - shape.length(); d < input.dim(); ++d) {
    dims.push_back(d);
  }
  return dims;
}

void layer_norm_shape(Shapes& out, const Tensor& input, IntList shape, const Tensor& weight,
                      const Tensor& bias, double /*eps*/) {
  Dims statistics = input.sizes();
  for (const int64_t d : normalized_dims(input, shape)) {
    statistics[d] = 1;
  }
  if (check_parameters(input, {{"weight", weight}, {"bias", bias}}, shape) != input.dtype()) {
    out.decline();
    return;
  }
  out.add(input.sizes(), input.dtype());
  out.add(statistics, input.dtype());
  out.add(statistics, input.dtype());
}

WithStatistics layer_norm_formula(const Tensor& input, IntList shape, const Tensor& weight,
                                  const Tensor& bias, double eps) {
  const DType dtype = input.dtype();
  const Standardized x = standardize(input.contiguous(), normalized_dims(input, shape), eps);
  // PyTorch gives an empty line a mean of 0.
  const Tensor center = input.numel() == 0 ? zeros_like(x.mean) : x.mean;
  return {scale_and_shift(x.values, weight, bias).to(dtype), center.to(dtype), x.rstd.to(dtype)};
}

Tensor layer_norm_values(const Tensor& input, IntList shape, const Tensor& weight,
                         const Tensor& bias, double eps, bool /*cudnn_enable*/) {
  return std::get<0>(native_layer_norm(input, shape, weight, bias, eps));
}

// A weight of another floating dtype is allowed, and left to the formula.
void rms_norm_shape(Shapes& out, const Tensor& input, IntList shape, const Tensor& weight,
                    std::optional<double> /*eps*/) {
  normalized_dims(input, shape);
  require_floating("input", input);
  require_floating("weight", weight);
  require_sizes("weight", weight, shape);
  if (weight && weight.dtype() != input.dtype()) {
    out.decline();
    return;
  }
  out.add(input.sizes(), input.dtype());
}

Tensor rms_norm_formula(const Tensor& input, IntList shape, const Tensor& weight,
                        std::optional<double> eps) {
  const Tensor x = widened(input.contiguous());
  const double epsilon = eps.value_or(x.dtype() == DType::float64 ? DBL_EPSILON : FLT_EPSILON);
  const Tensor mean_square = mean(x * x, normalized_dims(input, shape), true);
  return scale_and_shift(x * rsqrt(mean_square + epsilon), weight, {}).to(input.dtype());
}

void group_norm_shape(Shapes& out, const Tensor& input, const Tensor& weight, const Tensor& bias,
                      int64_t batch, int64_t channels, int64_t spatial, int64_t groups,
                      double /*eps*/) {
  require_rank("input", input, 2, KR_MAX_DIMS);
  const Dims sizes = {input.size(0), input.size(1), product(input.sizes().subspan(2))};
  if (IntList{batch, channels, spatial} != sizes) {
    fail(ErrorKind::value, "N, C and HxW must be ", sizes, " for the input ", input, ", got ",
         IntList{batch, channels, spatial});
  }
  if (groups < 1 || channels % groups != 0) {
    fail(ErrorKind::value, "the number of groups must be a positive divisor of the ", channels,
         " channels, got ", groups);
  }
  if (check_parameters(input, {{"weight", weight}, {"bias", bias}}, {channels}) != input.dtype()) {
    out.decline();
    return;
  }
  out.add(input.sizes(), input.dtype());
  out.add({batch, groups}, input.dtype());
  out.add({batch, groups}, input.dtype());
}

WithStatistics group_norm_formula(const Tensor& input, const Tensor& weight, const Tensor& bias,
                                  int64_t batch, int64_t channels, int64_t spatial, int64_t groups,
                                  double eps) {
  const DType dtype = input.dtype();
  const Tensor grouped = reshape(input, {batch, groups, product({channels / groups, spatial})});
  const Standardized x = standardize(grouped, {2}, eps);
  const Tensor result = scale_and_shift(reshape(x.values, input.sizes()),
                                        along_channels(weight, input), along_channels(bias, input));
  return {result.to(dtype), squeeze(x.mean, 2).to(dtype), squeeze(x.rstd, 2).to(dtype)};
}

Tensor group_norm_values(const Tensor& input, int64_t groups, const Tensor& weight,
                         const Tensor& bias, double eps, bool /*cudnn_enabled*/) {
  require_rank("input", input, 2, KR_MAX_DIMS);
  return std::get<0>(native_group_norm(input, weight, bias, input.size(0), input.size(1),
                                       product(input.sizes().subspan(2)), groups, eps));
}

}  // namespace

void declare_layer_norm(Declarations& ops) {
  ops.composite(
         "native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, "
         "float eps) -> (Tensor, Tensor, Tensor)",
         layer_norm_formula)
      .shape(layer_norm_shape)
      .adapter(in_float32)
      .with_out("out", {"out0", "out1", "out2"});
  ops.composite(
      "layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, Tensor? bias=None, "
      "float eps=1e-05, bool cudnn_enable=True) -> Tensor",
      layer_norm_values);
  ops.composite(
         "rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? eps=None) "
         "-> Tensor",
         rms_norm_formula)
      .shape(rms_norm_shape)
      .adapter(rms_norm_formula);
  ops.composite(
         "native_group_norm(Tensor input, Tensor? weight, Tensor? bias, SymInt N, SymInt C, SymInt "
         "HxW, int group, float eps) -> (Tensor, Tensor, Tensor)",
         group_norm_formula)
      .shape(group_norm_shape)
      .adapter(in_float32)
      .with_out("out", {"out0", "out1", "out2"});
  ops.composite(
      "group_norm(Tensor input, int num_groups, Tensor? weight=None, Tensor? bias=None, float "
      "eps=1e-05, bool cudnn_enabled=True) -> Tensor",
      group_norm_values);
}

}  // namespace keyrail::aten
