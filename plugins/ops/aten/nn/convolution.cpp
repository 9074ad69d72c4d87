#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/requirements.hpp"

#include <keyrail/window.hpp>

#include <algorithm>

namespace keyrail::aten {
namespace {

// A weight is [outputs, inputs / groups, kernel...], or transposed [inputs, outputs / groups, ...].
int64_t output_channels(const Tensor& input, const Tensor& weight, bool transposed,
                        int64_t groups) {
  if (weight.numel() == 0) {
    fail(ErrorKind::value, "weight must not be empty, got ", weight);
  }
  if (groups < 1 || weight.size(0) % groups != 0) {
    fail(ErrorKind::value, "groups must be a positive divisor of the first size of the weight ",
         weight, ", got ", groups);
  }
  const int64_t grouped = weight.size(1) * groups;
  const int64_t inputs = transposed ? weight.size(0) : grouped;
  if (input.size(1) != inputs) {
    fail(ErrorKind::value, "the weight ", weight, " with groups=", groups, " takes ", inputs,
         " channels, but the input ", input, " has ", input.size(1));
  }
  return transposed ? grouped : weight.size(0);
}

int64_t convolved_size(int64_t size, const WindowAxis& axis) {
  const int64_t padded = size + 2 * axis.padding;
  if (padded < axis.extent()) {
    fail(ErrorKind::value, "the kernel spans ", axis.extent(),
         " positions, but the padded input has only ", padded);
  }
  return (padded - axis.extent()) / axis.stride + 1;
}

int64_t transposed_size(int64_t size, const WindowAxis& axis, int64_t extra) {
  if (extra >= std::max(axis.stride, axis.dilation)) {
    fail(ErrorKind::value, "output_padding must be less than the stride ", axis.stride,
         " or the dilation ", axis.dilation, ", got ", extra);
  }
  const int64_t unpadded = (size - 1) * axis.stride + axis.extent() + extra;
  if (unpadded <= 2 * axis.padding) {
    fail(ErrorKind::value, "a padding of ", axis.padding, " leaves nothing of an output of size ",
         unpadded);
  }
  return unpadded - 2 * axis.padding;
}

void convolution_shape(Shapes& out, const Tensor& input, const Tensor& weight, const Tensor& bias,
                       IntList stride, IntList padding, IntList dilation, bool transposed,
                       IntList output_padding, int64_t groups) {
  const Window window = Window::of_convolution(weight.sizes(), stride, padding, dilation);
  require_rank("input", input, weight.dim());
  if (input.dtype() != DType::int64) {
    require_floating("input", input);
  }
  require_same_dtype("weight", weight, "input", input);
  require_same_dtype("bias", bias, "input", input);
  check_image(input, input.dim() - 1);

  Dims sizes = {input.size(0), output_channels(input, weight, transposed, groups)};
  require_sizes("bias", bias, {sizes[1]});
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t size = input.sizes()[2 + axis];
    if (transposed) {
      const int64_t extra =
          detail::along_axis("output_padding", output_padding, axis, window.rank(), 0);
      sizes.push_back(transposed_size(size, window[axis], extra));
    } else {
      sizes.push_back(convolved_size(size, window[axis]));
    }
  }
  add_image(out, sizes, input.dtype(), input);
}

// ---- The forms for one rank, whose input need not have a batch dimension ----

Tensor convolve(int64_t rank, const Tensor& input, const Tensor& weight, const Tensor& bias,
                IntList stride, IntList padding, IntList dilation, bool transposed,
                IntList output_padding, int64_t groups) {
  require_rank("input", input, rank + 1, rank + 2);
  require_rank("weight", weight, rank + 2);
  const bool batched = input.dim() == rank + 2;
  const Tensor result = convolution(batched ? input : unsqueeze(input, 0), weight, bias, stride,
                                    padding, dilation, transposed, output_padding, groups);
  return batched ? result : squeeze(result, 0);
}

template <int64_t rank>
Tensor conv(const Tensor& input, const Tensor& weight, const Tensor& bias, IntList stride,
            IntList padding, IntList dilation, int64_t groups) {
  return convolve(rank, input, weight, bias, stride, padding, dilation, false,
                  Dims::filled(rank, 0), groups);
}

template <int64_t rank>
Tensor conv_transpose(const Tensor& input, const Tensor& weight, const Tensor& bias, IntList stride,
                      IntList padding, IntList output_padding, int64_t groups, IntList dilation) {
  return convolve(rank, input, weight, bias, stride, padding, dilation, true, output_padding,
                  groups);
}

// A window of even extent needs one more zero after the input than before it. Padding both sides by
// the larger amount gives one output too many, which is the first.
template <int64_t rank>
Tensor conv_by_padding_name(const Tensor& input, const Tensor& weight, const Tensor& bias,
                            IntList stride, std::string_view name, IntList dilation,
                            int64_t groups) {
  if (name == "valid") {
    return conv<rank>(input, weight, bias, stride, Dims::filled(rank, 0), dilation, groups);
  }
  if (name != "same") {
    fail(ErrorKind::value, "padding must be \"valid\" or \"same\", got \"", printable(name), '"');
  }
  const Window window = Window::of_convolution(weight.sizes(), stride, {0}, dilation);
  Dims padding;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (window[axis].stride != 1) {
      fail(ErrorKind::value, "padding=\"same\" needs a stride of 1, got ", stride);
    }
    padding.push_back(window[axis].extent() / 2);
  }
  Tensor result = conv<rank>(input, weight, bias, stride, padding, dilation, groups);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (window[axis].extent() % 2 == 0) {
      result = slice(result, axis - rank, 1).contiguous();
    }
  }
  return result;
}

// ---- What traced models call ----

// The arguments after those of `convolution` only steer cuDNN.
Results without_tuning(Call& call) {
  const Operator plain("aten::convolution");
  return plain.call_boxed(call.args().first(plain.arguments().size()));
}

Tensor by_padding_name_in_any_rank(const Tensor& input, const Tensor& weight, const Tensor& bias,
                                   IntList stride, std::string_view name, IntList dilation,
                                   int64_t groups) {
  require_rank("weight", weight, 3, 5);
  constexpr std::array by_rank = {conv_by_padding_name<1>, conv_by_padding_name<2>,
                                  conv_by_padding_name<3>};
  return by_rank[weight.dim() - 3](input, weight, bias, stride, name, dilation, groups);
}

// Takes [time, batch, channels], and a weight of [kernel, inputs, outputs].
Tensor time_first(const Tensor& self, const Tensor& weight, const Tensor& bias, int64_t padding) {
  require_rank("self", self, 3);
  require_rank("weight", weight, 3);
  const Tensor result = conv1d(permute(self, {1, 2, 0}), transpose(weight, 0, 2), bias, 1, padding);
  return permute(result, {2, 0, 1}).contiguous();
}

}  // namespace

void declare_convolution(Declarations& ops) {
  ops.primitive(
         "convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] "
         "padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups) -> "
         "Tensor")
      .shape(convolution_shape)
      .with_out("out");
  ops.composite(
      "_convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, "
      "SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups, bool benchmark, "
      "bool deterministic, bool cudnn_enabled, bool allow_tf32) -> Tensor",
      without_tuning);
  ops.composite(
         "_convolution.deprecated(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
         "SymInt[] padding, SymInt[] dilation, bool transposed, int[] output_padding, SymInt "
         "groups, bool benchmark, bool deterministic, bool cudnn_enabled) -> Tensor",
         without_tuning)
      .without_function();
  ops.composite(
      "_convolution_mode(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, str padding, "
      "SymInt[] dilation, SymInt groups) -> Tensor",
      by_padding_name_in_any_rank);
  ops.composite("conv_tbc(Tensor self, Tensor weight, Tensor bias, int pad=0) -> Tensor",
                time_first);

  ops.composite(
      "conv1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], SymInt[1] "
      "padding=[0], SymInt[1] dilation=[1], SymInt groups=1) -> Tensor",
      conv<1>);
  ops.composite(
         "conv1d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], str "
         "padding=\"valid\", SymInt[1] dilation=[1], SymInt groups=1) -> Tensor",
         conv_by_padding_name<1>)
      .without_function();
  ops.composite(
      "conv_transpose1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], "
      "SymInt[1] padding=[0], SymInt[1] output_padding=[0], SymInt groups=1, SymInt[1] "
      "dilation=[1]) -> Tensor",
      conv_transpose<1>);

  ops.composite(
      "conv2d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], SymInt[2] "
      "padding=[0, 0], SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor",
      conv<2>);
  ops.composite(
         "conv2d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, 1], "
         "str "
         "padding=\"valid\", SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor",
         conv_by_padding_name<2>)
      .without_function();
  ops.composite(
      "conv_transpose2d.input(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, "
      "1], SymInt[2] padding=[0, 0], SymInt[2] output_padding=[0, 0], SymInt groups=1, SymInt[2] "
      "dilation=[1, 1]) -> Tensor",
      conv_transpose<2>);

  ops.composite(
      "conv3d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], "
      "SymInt[3] padding=[0, 0, 0], SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor",
      conv<3>);
  ops.composite(
         "conv3d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, "
         "1], "
         "str padding=\"valid\", SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor",
         conv_by_padding_name<3>)
      .without_function();
  ops.composite(
      "conv_transpose3d.input(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, "
      "1, 1], SymInt[3] padding=[0, 0, 0], SymInt[3] output_padding=[0, 0, 0], SymInt groups=1, "
      "SymInt[3] dilation=[1, 1, 1]) -> Tensor",
      conv_transpose<3>);
}

}  // namespace keyrail::aten
