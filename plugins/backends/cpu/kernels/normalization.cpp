// Softmax and the norms, for the dtypes that are computed in float32. float64 decomposes.
#include <algorithm>
#include <cmath>

#include "dense/scratch.hpp"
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

  const StackRoom terms(2 * channels);
  float* const scales = terms.data();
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

// ---- The float32 calls that need no copy ----

bool are_plain(std::span<const kr_value> values) {
  return std::ranges::all_of(values, [](const kr_value& value) {
    return value.kind != KR_KIND_TENSOR ||
           (unbox<Tensor>(value).is_contiguous() && unbox<Tensor>(value).dtype() == DType::float32);
  });
}

bool is_plain_norm(Call& call) { return are_plain(call.args()) && are_plain(call.slots()); }

bool is_plain_softmax(Call& call) {
  return is_plain_norm(call) && has_plain_lines(call.arg<Tensor>(0), call.arg<int64_t>(1));
}

bool is_plain_batch_norm(Call& call) {
  return is_inference(call) && are_plain(call.args().subspan(1)) &&
         2 * call.arg<Tensor>(0).size(1) <= StackRoom::capacity;
}

}  // namespace

void add_normalization_kernels(const Kernels& kernels) {
  constexpr kr_dtype_set floats = dtype_set({DType::float32});
  add_partly_real_time<is_plain_softmax>(
      kernels, "aten::_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
      softmax<&Routines::softmax>, floats, single_dtypes);
  add_partly_real_time<is_plain_softmax>(
      kernels, "aten::_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
      softmax<&Routines::log_softmax>, floats, single_dtypes);
  add_partly_real_time<is_plain_norm>(
      kernels,
      "aten::native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? "
      "bias, float eps) -> (Tensor, Tensor, Tensor)",
      layer_norm, floats, single_dtypes);
  add_partly_real_time<is_plain_norm>(
      kernels,
      "aten::rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? "
      "eps=None) -> Tensor",
      rms_norm, floats, single_dtypes);

  const char* const batch_norm_schema =
      "aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
      "running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor";
  kernels.add(batch_norm_schema, batch_norm, real_time(floats, prepare_with<is_plain_batch_norm>));
  kernels.add(batch_norm_schema, batch_norm,
              {.dtypes = single_dtypes, .prepare = prepare_with<is_inference>});
}

}  // namespace keyrail::cpu
