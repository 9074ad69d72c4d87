// Chooses how to convolve, and gives the tensors the layout that it needs.
#include "dense/convolution.hpp"

#include "dense/kernels.hpp"
#include "dense/onednn.hpp"
#include "dense/widening.hpp"

namespace keyrail::cpu {
namespace {

Dims channels_last_strides(IntList sizes) {
  Dims strides = Dims::filled(sizes.length(), 1);
  int64_t stride = sizes[1];
  for (size_t d = sizes.size() - 1; d >= 2; --d) {
    strides[d] = stride;
    stride *= sizes[d];
  }
  strides[0] = stride;
  return strides;
}

bool is_float_channels_last(const Tensor& tensor) {
  const Dims strides = channels_last_strides(tensor.sizes());
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    if (tensor.size(d) > 1 && tensor.stride(d) != strides[d]) {
      return false;
    }
  }
  return tensor.dtype() == DType::float32;
}

Tensor empty_float_channels_last(const Tensor& like) {
  return Tensor::empty(like.sizes(), channels_last_strides(like.sizes()), DType::float32,
                       like.device());
}

void convolve_channels_last(const Call& call, const Tensor& out, Convolution convolution) {
  if (!is_float_channels_last(convolution.input)) {
    const Tensor input = empty_float_channels_last(convolution.input);
    copy_into(call, input, convolution.input);
    convolution.input = input;
  }
  if (is_float_channels_last(out)) {
    onednn::convolve(call, out, convolution);
    return;
  }
  const Tensor result = empty_float_channels_last(out);
  onednn::convolve(call, result, convolution);
  // Inside a model the layers that follow keep this layout, so it is made only once. Elsewhere the
  // caller may count on PyTorch's strides.
  if (call.site() != nullptr && out.dtype() == DType::float32) {
    store(call.slots()[0], result);
  } else {
    copy_into(call, out, result);
  }
}

// The result's sizes already say all that `output_padding` does.
void convolution(const Call& call, const Tensor& out, const Tensor& input, const Tensor& weight,
                 const Tensor& bias, IntList stride, IntList padding, IntList dilation,
                 bool transposed, IntList /*output_padding*/, int64_t groups) {
  if (out.numel() == 0) {
    return;
  }
  const DType dtype = wide_dtype(out.dtype());
  Convolution operands{.input = input,
                       .weight = weight,
                       .bias = as_contiguous(call, bias, dtype),
                       .window = Window::of_convolution(weight.sizes(), stride, padding, dilation),
                       .groups = groups,
                       .is_transposed = transposed};
  if (dtype == DType::float32 && onednn::can_convolve(operands)) {
    convolve_channels_last(call, out, std::move(operands));
    return;
  }
  operands.input = as_contiguous(call, input, dtype);
  operands.weight = as_contiguous(call, weight, dtype);
  compute_wide(call, out,
               [&](const Tensor& result) { convolve_by_columns(call, result, operands); });
}

}  // namespace

void add_convolution_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
      "SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, "
      "SymInt groups) -> Tensor",
      convolution, {.dtypes = floating_dtypes | dtype_set({DType::int64})});
}

}  // namespace keyrail::cpu
