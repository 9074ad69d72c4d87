// activation(convolution(input, weight) · scale + bias + residual), with the channels last.
#include <keyrail/window.hpp>

#include "activation.hpp"
#include "operators.hpp"
#include "requirements.hpp"

namespace keyrail::fused {
namespace {

void check_channels(const Tensor& input, const Tensor& weight, int64_t groups) {
  if ((weight.dim() != 3 && weight.dim() != 4) || input.dim() != weight.dim()) {
    fail(ErrorKind::value, "input and weight must both be 3-d or both be 4-d, got ", input, " and ",
         weight);
  }
  if (weight.numel() == 0) {
    fail(ErrorKind::value, "weight must not be empty, got ", weight);
  }
  if (groups < 1 || weight.size(0) % groups != 0) {
    fail(ErrorKind::value, "groups must be a positive divisor of the first size of the weight ",
         weight, ", got ", groups);
  }
  if (input.size(1) != weight.size(1) * groups) {
    fail(ErrorKind::value, "the weight ", weight, " with groups=", groups, " takes ",
         weight.size(1) * groups, " channels, but the input ", input, " has ", input.size(1));
  }
  for (const int64_t size : input.sizes().subspan(1)) {
    if (size < 1 || size > INT32_MAX) {
      fail(ErrorKind::value, "the input's channels and spatial sizes must be from 1 to ", INT32_MAX,
           ", got ", input);
    }
  }
}

void convolution_shape(Shapes& out, const Tensor& input, const Tensor& weight, const Tensor& scale,
                       const Tensor& bias, const Tensor& residual, IntList stride, IntList padding,
                       IntList dilation, int64_t groups, std::string_view activation) {
  require_floating("input", input);
  require_like("weight", weight, input);
  check_channels(input, weight, groups);
  const Window window = Window::of_convolution(weight.sizes(), stride, padding, dilation);
  Dims sizes = {input.size(0), weight.size(0)};
  for (size_t i = 0; i < window.rank(); ++i) {
    const WindowAxis& axis = window[i];
    const int64_t padded = input.sizes()[2 + i] + 2 * axis.padding;
    if (padded < axis.extent()) {
      fail(ErrorKind::value, "the kernel spans ", axis.extent(),
           " positions, but the padded input has only ", padded);
    }
    sizes.push_back((padded - axis.extent()) / axis.stride + 1);
  }
  require_like("scale", scale, input, {weight.size(0)});
  require_like("bias", bias, input, {weight.size(0)});
  require_like("residual", residual, input, sizes);
  activation_named(activation);
  out.add(sizes, channels_last_strides(sizes), input.dtype());
}

Tensor convolution_formula(const Tensor& input, const Tensor& weight, const Tensor& scale,
                           const Tensor& bias, const Tensor& residual, IntList stride,
                           IntList padding, IntList dilation, int64_t groups,
                           std::string_view activation) {
  const auto channels_last = [](const Tensor& image) { return movedim(image, 1, -1); };
  Tensor sum = channels_last(convolution(input, weight, {}, stride, padding, dilation, false,
                                         Dims::filled(input.dim() - 2, 0), groups));
  sum = scale ? sum * scale : sum;
  sum = bias ? sum + bias : sum;
  sum = residual ? sum + channels_last(residual) : sum;
  return movedim(activate(sum, activation).contiguous(), -1, 1);
}

}  // namespace

void add_convolution(const Plugin& plugin) {
  plugin.add_operator(
      "fused::convolution(Tensor input, Tensor weight, Tensor? scale, Tensor? bias, Tensor? "
      "residual, int[] stride, int[] padding, int[] dilation, int groups, str activation) -> "
      "Tensor",
      {.shape_rule = closure(convolution_shape), .decomposition = closure(convolution_formula)});
}

}  // namespace keyrail::fused
