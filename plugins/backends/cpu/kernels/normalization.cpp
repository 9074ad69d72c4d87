// Softmax and the norms, for the dtypes that are computed in float32. float64 decomposes.
#include <cmath>

#include "engines/formula.hpp"
#include "engines/lines.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

// The time that one element takes, as `grain_for` counts it.
constexpr int64_t softmax_cost = 8;
constexpr int64_t norm_cost = 3;

// A tensor's elements as a plain array of floats, or null for None.
class FloatArray {
 public:
  FloatArray(const Call& call, const Tensor& tensor)
      : held_(as_contiguous(call, tensor, DType::float32)),
        data_(held_ ? held_.data<float>() : nullptr) {}

  const float* data() const { return data_; }
  float at(int64_t i, float if_none) const { return data_ != nullptr ? data_[i] : if_none; }

 private:
  Tensor held_;
  const float* data_;
};

template <auto Routines::*routine>
void softmax(Call& call, const Tensor& out, const Tensor& x, int64_t dim, bool /*half_to_float*/) {
  map_lines<float, float>(call, out, x, dim, softmax_cost, routines().*routine);
}

void store_moment(const Tensor& moments, int64_t line, float value) {
  if (moments.dtype() == DType::float32) {
    moments.data<float>()[line] = value;
  } else if (moments.dtype() == DType::float16) {
    moments.data<Float16>()[line] = Float16(value);
  } else {
    moments.data<BFloat16>()[line] = BFloat16(value);
  }
}

void layer_norm(Call& call, const Tensor& out, const Tensor& means,
                const Tensor& inverse_deviations, const Tensor& x, IntList shape,
                const Tensor& weight, const Tensor& bias, double eps) {
  if (x.numel() == 0) {
    fill(call, means, 0);
    return fill(call, inverse_deviations, std::numeric_limits<double>::quiet_NaN());
  }
  const int64_t length = product(shape);
  const FloatArray input(call, x);
  const FloatArray scale(call, weight);
  const FloatArray shift(call, bias);
  write_contiguous(call, out, DType::float32, [&](const Tensor& target) {
    for_each_line(call, x.numel() / length, length * norm_cost, [&](int64_t line) {
      const Moments moments =
          routines().layer_norm(target.data<float>() + line * length, input.data() + line * length,
                                length, scale.data(), shift.data(), static_cast<float>(eps));
      store_moment(means, line, moments.mean);
      store_moment(inverse_deviations, line, moments.inverse_deviation);
    });
  });
}

void rms_norm(Call& call, const Tensor& out, const Tensor& x, IntList shape, const Tensor& weight,
              std::optional<double> eps) {
  if (x.numel() == 0) {
    return;
  }
  const int64_t length = product(shape);
  const FloatArray input(call, x);
  const FloatArray scale(call, weight);
  const auto floor = static_cast<float>(eps.value_or(std::numeric_limits<float>::epsilon()));
  write_contiguous(call, out, DType::float32, [&](const Tensor& target) {
    for_each_line(call, x.numel() / length, length * norm_cost, [&](int64_t line) {
      routines().rms_norm(target.data<float>() + line * length, input.data() + line * length,
                          length, scale.data(), floor);
    });
  });
}

bool is_inference(Call& call) {
  constexpr size_t training = 5;
  return !call.arg<bool>(training);
}

// With fixed statistics it is x * scale + shift, with one scale and one shift for each channel.
void batch_norm(Call& call, const Tensor& out, const Tensor& x, const Tensor& weight,
                const Tensor& bias, const Tensor& running_mean, const Tensor& running_variance,
                bool /*training*/, double /*momentum*/, double eps, bool /*cudnn_enabled*/) {
  const int64_t channels = x.size(1);
  const FloatArray weights(call, weight);
  const FloatArray biases(call, bias);
  const FloatArray means(call, running_mean);
  const FloatArray variances(call, running_variance);

  const Tensor terms = Tensor::empty({2, channels}, DType::float32, call.device());
  float* const scales = terms.data<float>();
  float* const shifts = scales + channels;
  for (int64_t c = 0; c < channels; ++c) {
    scales[c] = 1.0F / std::sqrt(variances.data()[c] + static_cast<float>(eps)) * weights.at(c, 1);
    shifts[c] = biases.at(c, 0) - means.data()[c] * scales[c];
  }

  Dims sizes = Dims::filled(x.dim() - 1, 1);
  const Dims strides = sizes;
  sizes[0] = channels;
  map(call, out,
      {Strided(shifts, DType::float32, sizes, strides), x,
       Strided(scales, DType::float32, sizes, strides)},
      routines().add_product, static_cast<int64_t>(Cost::arithmetic));
}

}  // namespace

void add_normalization_kernels(const Kernels& kernels) {
  const KernelOptions options{.dtypes = single_dtypes};
  kernels.add("aten::_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
              softmax<&Routines::softmax>, options);
  kernels.add("aten::_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
              softmax<&Routines::log_softmax>, options);
  kernels.add(
      "aten::native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? "
      "bias, float eps) -> (Tensor, Tensor, Tensor)",
      layer_norm, options);
  kernels.add(
      "aten::rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? "
      "eps=None) -> Tensor",
      rms_norm, options);
  kernels.add(
      "aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
      "running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor",
      batch_norm, {.dtypes = single_dtypes, .prepare = prepare_with<is_inference>});
}

}  // namespace keyrail::cpu
