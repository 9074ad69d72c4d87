// The layers that are random in training: dropout, and ReLU with a random slope.
#include "declarations.hpp"
#include "rules/requirements.hpp"

#include <algorithm>
#include <cmath>

namespace keyrail::aten {
namespace {

// What is dropped as one: an element, or a channel of a sample.
enum class Unit { element, channel };

bool drops_any(const Tensor& input, double p, bool train) {
  if (!(p >= 0 && p <= 1)) {
    fail(ErrorKind::value, "p must be from 0 to 1, got ", p);
  }
  return train && p > 0 && input.numel() > 0;
}

// 1 for each unit that is kept, and 0 for the others.
Tensor draw_kept(Unit unit, const Tensor& input, double p) {
  require_floating("input", input);
  Dims sizes = input.sizes();
  if (unit == Unit::channel) {
    require_rank("input", input, 2, KR_MAX_DIMS);
    std::fill(sizes.begin() + 2, sizes.end(), 1);
  }
  return bernoulli_(new_empty(input, sizes, widened(input.dtype())), 1 - p);
}

// Keeps the mean.
Tensor rescaled(const Tensor& input, const Tensor& kept, double p) {
  return (widened(input) * (p < 1 ? kept / (1 - p) : kept)).to(input.dtype());
}

template <Unit unit>
Tensor to_zero(const Tensor& input, double p, bool train) {
  return drops_any(input, p, train) ? rescaled(input, draw_kept(unit, input, p), p) : input;
}

// Drops to the lower limit of SELU, and then restores a mean of 0 and a variance of 1.
template <Unit unit>
Tensor to_selu_limit(const Tensor& input, double p, bool train) {
  if (!drops_any(input, p, train)) {
    return input;
  }
  constexpr double limit = -1.7580993408473766;
  const double scale = p < 1 ? 1 / std::sqrt((1 - p) * (1 + p * limit * limit)) : 0;
  const Tensor kept = draw_kept(unit, input, p);
  return ((widened(input) * kept + (1 - p - kept) * limit) * scale).to(input.dtype());
}

template <Tensor (*drop)(const Tensor&, double, bool)>
Tensor in_place(const Tensor& self, double p, bool train) {
  const Tensor result = drop(self, p, train);
  return result.is(self) ? self : copy_(self, result);
}

std::tuple<Tensor, Tensor> with_mask(const Tensor& input, double p, std::optional<bool> train) {
  if (input.numel() == 0) {
    return {clone(input), empty_like(input)};
  }
  if (!drops_any(input, p, train.value_or(true))) {
    return {clone(input), ones_like(input, DType::boolean)};
  }
  const Tensor kept = draw_kept(Unit::element, input, p);
  return {rescaled(input, kept, p), kept.to(DType::boolean)};
}

// In training, `noise` gets the slope of each element.
Tensor random_slope_into(const Tensor& self, const Tensor& noise, Scalar lower, Scalar upper,
                         bool training, const kr_value& generator) {
  require_floating("self", self);
  if (!(lower.to<double>() <= upper.to<double>())) {
    fail(ErrorKind::value, "lower must not be above upper, got ", lower, " and ", upper);
  }
  if (!training) {
    return leaky_relu(self, (lower.to<double>() + upper.to<double>()) / 2);
  }
  require_sizes("noise", noise, self.sizes());
  const Tensor slopes =
      Operator("aten::uniform_")
          .call(empty_like(self), lower.to<double>(), upper.to<double>(), generator);
  return (self * copy_(noise, where(self <= 0, slopes, 1))).to(self.dtype());
}

Tensor random_slope(const Tensor& self, Scalar lower, Scalar upper, bool training,
                    const kr_value& generator) {
  return random_slope_into(self, empty_like(self), lower, upper, training, generator);
}

std::tuple<Tensor, Tensor> random_slope_and_noise(const Tensor& self, const Tensor& noise,
                                                  Scalar lower, Scalar upper, bool training,
                                                  const kr_value& generator) {
  const Tensor slopes = clone(noise);
  return {random_slope_into(self, slopes, lower, upper, training, generator), slopes};
}

}  // namespace

void declare_dropout(Declarations& ops) {
  ops.composite("dropout(Tensor input, float p, bool train) -> Tensor", to_zero<Unit::element>)
      .random();
  ops.composite("dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)",
                in_place<to_zero<Unit::element>>)
      .random();
  ops.composite("feature_dropout(Tensor input, float p, bool train) -> Tensor",
                to_zero<Unit::channel>)
      .random();
  ops.composite("feature_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)",
                in_place<to_zero<Unit::channel>>)
      .random();
  ops.composite("alpha_dropout(Tensor input, float p, bool train) -> Tensor",
                to_selu_limit<Unit::element>)
      .random();
  ops.composite("alpha_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)",
                in_place<to_selu_limit<Unit::element>>)
      .random();
  ops.composite("feature_alpha_dropout(Tensor input, float p, bool train) -> Tensor",
                to_selu_limit<Unit::channel>)
      .random();
  ops.composite("feature_alpha_dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)",
                in_place<to_selu_limit<Unit::channel>>)
      .random();
  ops.composite("native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)", with_mask)
      .random()
      .with_out("out", {"out0", "out1"});

  ops.composite(
         "rrelu(Tensor self, Scalar lower=0.125, Scalar upper=0.33333333333333331, bool "
         "training=False, Generator? generator=None) -> Tensor",
         random_slope)
      .random()
      .with_inplace();
  ops.composite(
         "rrelu_with_noise(Tensor self, Tensor(b!) noise, Scalar lower=0.125, Scalar "
         "upper=0.33333333333333331, bool training=False, Generator? generator=None) -> Tensor",
         random_slope_into)
      .random()
      .with_inplace();
  ops.composite(
         "rrelu_with_noise_functional(Tensor self, Tensor noise, Scalar lower=0.125, Scalar "
         "upper=0.33333333333333331, bool training=False, Generator? generator=None) -> (Tensor, "
         "Tensor noise_out)",
         random_slope_and_noise)
      .random();
}

}  // namespace keyrail::aten
