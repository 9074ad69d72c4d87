// Random tensors that take their sizes and dtype from another, and the forms that overwrite it.
#include "declarations.hpp"
#include "random/sampler.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <cmath>
#include <numbers>

namespace keyrail::aten {
namespace {

// The sampler finds it in the call.
using Generator = const kr_value&;

void require_positive(std::string_view name, double value) {
  if (!(value > 0)) {
    fail(ErrorKind::value, "expected ", name, " > 0, got ", value);
  }
}

Tensor open_unit_like(const Call& call, const Tensor& x) {
  check_dtype(x.dtype(), floating_dtypes);
  return Sampler(call, x).open_unit(widened(x.dtype()));
}

// ---- Continuous ----

Tensor uniform_like(Call& call, const Tensor& x, double from, double to, Generator /*generator*/) {
  return Sampler(call, x).uniform(from, to, x.dtype());
}

Tensor normal_like(Call& call, const Tensor& x, double mean, double deviation,
                   Generator /*generator*/) {
  return Sampler(call, x).normal(mean, deviation, x.dtype());
}

Tensor fill_normal(Call& call, const Tensor& x, double mean, double deviation,
                   Generator generator) {
  return copy_(x, normal_like(call, x, mean, deviation, generator));
}

Tensor normal_around(Call& call, const Tensor& mean, double deviation, Generator generator) {
  return add_(normal_like(call, mean, 0, deviation, generator), mean);
}

Tensor normal_spread(Call& call, Operand mean, const Tensor& deviation, Generator /*generator*/) {
  require_floating("std", deviation);
  _assert_async(all(deviation >= 0), "expected every element of std >= 0");
  const Tensor& like = mean.is_tensor() ? mean.tensor() : deviation;
  const Dims sizes = broadcast_sizes(like.sizes(), deviation.sizes());
  const Tensor noise = Sampler(call, sizes, call.device()).normal(0, 1, like.dtype());
  return add_(mul_(noise, deviation), mean);
}

Tensor log_normal_like(Call& call, const Tensor& x, double mean, double deviation,
                       Generator /*generator*/) {
  require_positive("std", deviation);
  check_dtype(x.dtype(), floating_dtypes);
  return exp(Sampler(call, x).normal(mean, deviation, widened(x.dtype()))).to(x.dtype());
}

Tensor exponential_like(Call& call, const Tensor& x, double rate, Generator /*generator*/) {
  require_positive("lambd", rate);
  return (log(open_unit_like(call, x)) / -rate).to(x.dtype());
}

Tensor cauchy_like(Call& call, const Tensor& x, double median, double sigma,
                   Generator /*generator*/) {
  require_positive("sigma", sigma);
  return (tan((open_unit_like(call, x) - 0.5) * std::numbers::pi) * sigma + median).to(x.dtype());
}

// ---- Discrete ----

Tensor geometric_like(Call& call, const Tensor& x, double p, Generator /*generator*/) {
  if (!(p > 0 && p < 1)) {
    fail(ErrorKind::value, "expected p in (0, 1), got ", p);
  }
  check_dtype(x.dtype(), numeric_dtypes);
  const DType wide = size_of(x.dtype()) == 8 ? DType::float64 : DType::float32;
  return ceil(log(Sampler(call, x).open_unit(wide)) / std::log1p(-p)).to(x.dtype());
}

Tensor coins(Call& call, const Tensor& x, double p, Generator /*generator*/) {
  if (!(p >= 0 && p <= 1)) {
    fail(ErrorKind::value, "expected p in [0, 1], got ", p);
  }
  const DType wide = x.dtype() == DType::float64 ? DType::float64 : DType::float32;
  return (Sampler(call, x).uniform(0, 1, wide) < p).to(x.dtype());
}

Tensor fill_coins(Call& call, const Tensor& x, double p, Generator generator) {
  return copy_(x, coins(call, x, p, generator));
}

Tensor weighted_coins(Call& call, const Tensor& x, const Tensor& p, Generator /*generator*/) {
  require_floating("p", p);
  require_broadcast_to("p", p, x.sizes());
  _assert_async(all((p >= 0) & (p <= 1)), "expected every probability in [0, 1]");
  return (Sampler(call, x).uniform(0, 1, widened(p.dtype())) < p).to(x.dtype());
}

Tensor own_coins(Call& call, const Tensor& p, Generator generator) {
  return weighted_coins(call, p, p, generator);
}

// With no end, up to the last integer before the dtype skips any.
Tensor integers_from(Call& call, const Tensor& x, int64_t from, std::optional<int64_t> to,
                     Generator /*generator*/) {
  const uint64_t power = uint64_t{1} << std::min(digits_of(x.dtype()), 63);
  const auto most = static_cast<int64_t>(is_floating(x.dtype()) ? power : power - 1);
  if (to ? from >= *to : from > most) {
    fail(ErrorKind::value, "expected from < to, got from=", from, " and to=", to.value_or(most));
  }
  return Sampler(call, x).integers(from, to ? *to - 1 : most, x.dtype());
}

Tensor integers_below(Call& call, const Tensor& x, int64_t to, Generator generator) {
  return integers_from(call, x, 0, to, generator);
}

Tensor any_integers(Call& call, const Tensor& x, Generator generator) {
  return integers_from(call, x, 0, std::nullopt, generator);
}

}  // namespace

void declare_distributions(Declarations& ops) {
  ops.composite(
         "uniform(Tensor self, float from=0, float to=1, *, Generator? generator=None) -> Tensor",
         uniform_like)
      .random()
      .with_inplace();
  ops.composite(
         "normal_functional(Tensor self, float mean=0, float std=1, *, Generator? generator=None) "
         "-> Tensor",
         normal_like)
      .random();
  ops.composite(
         "normal_(Tensor(a!) self, float mean=0, float std=1, *, Generator? generator=None) -> "
         "Tensor(a!)",
         fill_normal)
      .random();
  ops.composite(
         "normal.Tensor_float(Tensor mean, float std=1, *, Generator? generator=None) -> Tensor",
         normal_around)
      .random()
      .with_out("Tensor_float_out");
  ops.composite(
         "normal.float_Tensor(float mean, Tensor std, *, Generator? generator=None) -> Tensor",
         normal_spread)
      .random()
      .with_out("float_Tensor_out");
  ops.composite(
         "normal.Tensor_Tensor(Tensor mean, Tensor std, *, Generator? generator=None) -> Tensor",
         normal_spread)
      .random()
      .with_out("Tensor_Tensor_out");
  ops.composite(
         "log_normal(Tensor self, float mean=1, float std=2, *, Generator? generator=None) -> "
         "Tensor",
         log_normal_like)
      .random()
      .with_inplace();
  ops.composite("exponential(Tensor self, float lambd=1, *, Generator? generator=None) -> Tensor",
                exponential_like)
      .random()
      .with_inplace();
  ops.composite(
         "cauchy(Tensor self, float median=0, float sigma=1, *, Generator? generator=None) -> "
         "Tensor",
         cauchy_like)
      .random()
      .with_inplace();

  ops.composite("geometric(Tensor self, float p, *, Generator? generator=None) -> Tensor",
                geometric_like)
      .random()
      .with_inplace();
  ops.composite("bernoulli(Tensor self, *, Generator? generator=None) -> Tensor", own_coins)
      .random()
      .with_out("out");
  ops.composite("bernoulli.p(Tensor self, float p, *, Generator? generator=None) -> Tensor", coins)
      .random();
  ops.composite(
         "bernoulli_.float(Tensor(a!) self, float p=0.5, *, Generator? generator=None) -> "
         "Tensor(a!)",
         fill_coins)
      .random();
  ops.composite("bernoulli.Tensor(Tensor self, Tensor p, *, Generator? generator=None) -> Tensor",
                weighted_coins)
      .random()
      .with_inplace();
  ops.composite("random(Tensor self, *, Generator? generator=None) -> Tensor", any_integers)
      .random()
      .with_inplace();
  ops.composite("random.to(Tensor self, int to, *, Generator? generator=None) -> Tensor",
                integers_below)
      .random()
      .with_inplace();
  ops.composite(
         "random.from(Tensor self, int from, int? to, *, Generator? generator=None) -> Tensor",
         integers_from)
      .random()
      .with_inplace();
}

}  // namespace keyrail::aten
