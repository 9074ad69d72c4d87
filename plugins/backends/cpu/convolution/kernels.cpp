// The convolution operators, and which code serves each kind of call.

#include "convolution/columns.hpp"
#include "convolution/prepared.hpp"
#include "dense/widening.hpp"
#include "families.hpp"

namespace keyrail::cpu {
namespace {

// ---- fused::convolution ----

template <bool is_real_time>
std::unique_ptr<PreparedConvolution> prepare_fused(const Call& call, const Tensor& out,
                                                   const Tensor& input, const Tensor& weight,
                                                   const Tensor& scale, const Tensor& bias,
                                                   const Tensor& residual, IntList stride,
                                                   IntList padding, IntList dilation,
                                                   int64_t groups, std::string_view activation) {
  const Window window = Window::of_convolution(weight.sizes(), stride, padding, dilation);
  const ConvolutionOperands operands{out, input, weight, scale, bias, residual};
  const ConvolutionOptions options{.window = {window[0], window[1]},
                                   .groups = groups,
                                   .activation = fused::activation_named(activation),
                                   .allows_winograd = true};
  if (out.numel() == 0 || (is_real_time && !PreparedConvolution::is_real_time(operands, options))) {
    return nullptr;
  }
  return std::make_unique<PreparedConvolution>(call, operands, options);
}

void run_fused(const Call& call, const Tensor& out, const Tensor& input, const Tensor& weight,
               const Tensor& scale, const Tensor& bias, const Tensor& residual,
               const kr_value& /*stride*/, const kr_value& /*padding*/,
               const kr_value& /*dilation*/, const kr_value& /*groups*/,
               const kr_value& /*activation*/) {
  call.prepared<PreparedConvolution>().run(call, {out, input, weight, scale, bias, residual});
}

// ---- aten::convolution ----

void convolve_once(const Call& call, const ConvolutionOperands& operands,
                   const ConvolutionOptions& options) {
  PreparedConvolution(call, operands, options).run(call, operands);
}

// Of one volume, `count` planes from `first`, `step` apart, as a batch of images.
Tensor planes_of(const Tensor& volumes, int64_t volume, int64_t first, int64_t count,
                 int64_t step) {
  return volumes.restrided(
      {count, volumes.size(1), volumes.size(3), volumes.size(4)},
      {count > 1 ? step * volumes.stride(2) : 0, volumes.stride(1), volumes.stride(3),
       volumes.stride(4)},
      volumes.storage_offset() + volume * volumes.stride(0) + first * volumes.stride(2));
}

// Each plane of the kernel adds a convolution of planes to the result.
void convolve_volumes(const Call& call, const Tensor& out, const Convolution& convolution) {
  const Tensor& weight = convolution.weight;
  const WindowAxis& depth = convolution.window[0];
  const Tensor input = empty_channels_last(convolution.input);
  copy_into(call, input, convolution.input);
  if (convolution.bias) {
    copy_into(
        call, out,
        Strided(convolution.bias.bytes(), DType::float32, {out.size(1), 1, 1, 1}, {1, 0, 0, 0}));
  } else {
    fill(call, out, 0);
  }
  for (int64_t tap = 0; tap < depth.kernel; ++tap) {
    const auto first_to_reach = [&](int64_t plane) {
      return std::clamp<int64_t>(divide_up(plane - depth.position(0, tap), depth.stride), 0,
                                 out.size(2));
    };
    const int64_t first = first_to_reach(0);
    const int64_t count = first_to_reach(input.size(2)) - first;
    const Tensor filters =
        weight.restrided({weight.size(0), weight.size(1), weight.size(3), weight.size(4)},
                         {weight.stride(0), weight.stride(1), weight.stride(3), weight.stride(4)},
                         weight.storage_offset() + tap * weight.stride(2));
    for (int64_t volume = 0; volume < out.size(0) && count > 0; ++volume) {
      const Tensor sums = planes_of(out, volume, first, count, 1);
      const Tensor images =
          planes_of(input, volume, depth.position(first, tap), count, depth.stride);
      convolve_once(call, {sums, images, filters, {}, {}, sums},
                    {{convolution.window[1], convolution.window[2]}, convolution.groups});
    }
  }
}

void convolve_in_float32(const Call& call, const Tensor& out, const Convolution& convolution) {
  const bool fits = out.dtype() == DType::float32 && (out.stride(1) == 1 || out.size(1) == 1);
  const Tensor result = fits ? out : empty_channels_last(out);
  if (convolution.window.rank() == 3) {
    convolve_volumes(call, result, convolution);
  } else {
    convolve_once(call, {result, convolution.input, convolution.weight, {}, convolution.bias, {}},
                  {{convolution.window[0], convolution.window[1]}, convolution.groups});
  }
  if (!fits) {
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
  if (dtype == DType::float32 && !transposed) {
    convolve_in_float32(call, out, operands);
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

  const char* const fused =
      "fused::convolution(Tensor input, Tensor weight, Tensor? scale, Tensor? bias, "
      "Tensor? residual, int[] stride, int[] padding, int[] dilation, int groups, "
      "str activation) -> Tensor";
  const kr_dtype_set floats = dtype_set({DType::float32});
  kernels.add(fused, run_fused,
              {.dtypes = floats,
               .prepare = prepare_with<prepare_fused<true>>,
               .flags = KR_KERNEL_REAL_TIME});
  kernels.add(fused, run_fused, {.dtypes = floats, .prepare = prepare_with<prepare_fused<false>>});
}

}  // namespace keyrail::cpu
