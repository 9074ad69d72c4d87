#include "random/sampler.hpp"

#include "random/generator.hpp"
#include "rules/promotion.hpp"

#include <keyrail/aten.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace keyrail::aten {
namespace {

// Skips the passes that would change nothing.
Tensor scale_and_shift(const Tensor& x, double factor, double shift) {
  if (factor != 1) {
    x *= factor;
  }
  return shift != 0 ? x += shift : x;
}

}  // namespace

int digits_of(DType dtype) {
  switch (dtype) {
    case DType::boolean:
      return 1;
    case DType::uint8:
    case DType::bfloat16:
      return 8;
    case DType::float16:
      return 11;
    case DType::float32:
      return 24;
    case DType::float64:
      return 53;
    default:
      return static_cast<int>(size_of(dtype)) * 8 - 1;
  }
}

Sampler::Sampler(const Call& call, IntList sizes, Device device)
    : call_(call), sizes_(sizes), device_(device), count_(product(sizes)) {
  if (std::any_of(sizes.begin(), sizes.end(), [](int64_t size) { return size < 0; })) {
    fail(ErrorKind::value, "sizes cannot be negative, got ", sizes);
  }
}

Tensor Sampler::bits() const {
  return view(view(random_words(call_, product({count_, 2}), device_), DType::int64), sizes_);
}

Tensor Sampler::integers(int64_t first, int64_t last, DType dtype) const {
  check_dtype(dtype, KR_REAL_DTYPES);
  const auto most = static_cast<int64_t>((uint64_t{1} << digits_of(dtype)) - 1);
  const bool is_signed = dtype != DType::boolean && dtype != DType::uint8;
  const bool fits = is_floating(dtype)
                        ? std::max(-static_cast<double>(first), static_cast<double>(last)) <=
                              largest_finite(dtype)
                        : first >= (is_signed ? -most - 1 : 0) && last <= most;
  if (!fits) {
    fail(ErrorKind::value, dtype, " cannot hold the integers from ", first, " to ", last);
  }
  const Tensor x = bits();
  const uint64_t span = static_cast<uint64_t>(last) - static_cast<uint64_t>(first);
  if (span < INT64_MAX) {
    return (x % static_cast<int64_t>(span + 1) + first).to(dtype);
  }
  // At least half of all int64 are wanted, so one step of that length, wrapping round, brings in
  // any other.
  return where((x < first) | (x > last), x - static_cast<int64_t>(span + 1), x).to(dtype);
}

Tensor Sampler::whole_numbers(int digits, DType dtype) const {
  const Tensor x =
      dtype == DType::float64 ? bits() : view(random_words(call_, count_, device_), sizes_);
  return bitwise_and_(x, (int64_t{1} << digits) - 1).to(widened(dtype));
}

Tensor Sampler::open_unit(DType dtype) const {
  const int digits = digits_of(dtype) - 1;
  const double gap = std::ldexp(1.0, -digits);
  return scale_and_shift(whole_numbers(digits, dtype), gap, gap / 2);
}

Dims Sampler::sizes_of_parts() const {
  Dims sizes = sizes_;
  sizes.push_back(2);
  return sizes;
}

Tensor Sampler::uniform(double from, double to, DType dtype) const {
  if (is_complex(dtype)) {
    const Dims sizes = sizes_of_parts();
    return view_as_complex(Sampler(call_, sizes, device_).uniform(from, to, real_dtype(dtype)));
  }
  check_dtype(dtype, floating_dtypes);
  if (!(from <= to) || !(std::max({-from, to, to - from}) <= largest_finite(dtype))) {
    fail(ErrorKind::value, "expected from <= to, with both and their distance finite in ", dtype,
         ", got from=", from, " and to=", to);
  }
  const bool is_unit = from == 0 && to == 1;
  const int digits = digits_of(is_unit ? dtype : widened(dtype));
  const Tensor unit = mul_(whole_numbers(digits, dtype), std::ldexp(1.0, -digits));
  Tensor x = scale_and_shift(unit, to - from, from).to(dtype);
  // Rounding may have reached the end that is left out.
  return is_unit ? x : masked_fill_(x, x >= to, from);
}

// Box and Muller's transform: each radius and angle give two numbers.
Tensor Sampler::normal(double mean, double deviation, DType dtype) const {
  if (!(deviation >= 0)) {
    fail(ErrorKind::value, "expected std >= 0, got ", deviation);
  }
  if (is_complex(dtype)) {
    const Dims sizes = sizes_of_parts();
    const Sampler parts(call_, sizes, device_);
    return view_as_complex(parts.normal(mean, deviation / std::numbers::sqrt2, real_dtype(dtype)));
  }
  check_dtype(dtype, floating_dtypes);
  const Dims halves = {2, count_ - count_ / 2};
  const Tensor x = Sampler(call_, halves, device_).open_unit(widened(dtype));
  const Tensor first = select(x, 0, 0);
  const Tensor second = select(x, 0, 1);
  const Tensor radius = sqrt_(mul_(log(first), -2));
  const Tensor angle = second * (2 * std::numbers::pi);
  mul_out(first, radius, cos(angle));
  mul_out(second, radius, sin(angle));
  const Tensor wanted = view(narrow(flatten(x), 0, 0, count_), sizes_);
  return scale_and_shift(wanted, deviation, mean).to(dtype);
}

}  // namespace keyrail::aten
