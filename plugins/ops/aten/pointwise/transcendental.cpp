// Roots, exponentials, logarithms and trigonometry.
#include "declarations.hpp"

#include <numbers>

namespace keyrail::aten {
namespace {

Tensor rsqrt(const Tensor& x) { return 1 / sqrt(x); }
Tensor exp2(const Tensor& x) { return pow(2, x); }
Tensor log2(const Tensor& x) { return log(x) / std::numbers::ln2; }
Tensor log10(const Tensor& x) { return log(x) / std::numbers::ln10; }

Tensor logit(const Tensor& x, std::optional<double> eps) {
  const Tensor p = eps && *eps >= 0 ? clamp(x, *eps, 1 - *eps) : x;
  return log(p / (1 - p));
}

// Equal operands are set apart because two infinities have no difference.
Tensor gap_between(const Tensor& x, const Tensor& y) { return where(x == y, 0, abs(x - y)); }

Tensor logaddexp(const Tensor& x, const Tensor& y) {
  return maximum(x, y) + log1p(exp(-gap_between(x, y)));
}

Tensor logaddexp2(const Tensor& x, const Tensor& y) {
  return maximum(x, y) + log1p(keyrail::exp2(-gap_between(x, y))) / std::numbers::ln2;
}

Tensor xlogy(const Tensor& x, const Tensor& y) {
  return where((x == 0) & ~isnan(y), 0, x * log(y));
}

Tensor tan(const Tensor& x) { return sin(x) / cos(x); }
Tensor asin(const Tensor& x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
Tensor acos(const Tensor& x) { return atan2(sqrt((1 - x) * (1 + x)), x); }
Tensor atan(const Tensor& x) { return atan2(x, 1); }
Tensor deg2rad(const Tensor& x) { return x * (std::numbers::pi / 180); }
Tensor rad2deg(const Tensor& x) { return x * (180 / std::numbers::pi); }

// These two square the root of the exponential, which would overflow a little before they do.
Tensor sinh(const Tensor& x) {
  const Tensor excess = expm1(abs(x) / 2);
  return copysign(excess * (excess / 2 + 1) * (1 + 1 / square(excess + 1)), x);
}

Tensor cosh(const Tensor& x) {
  const Tensor root = exp(abs(x) / 2);
  return root * (root / 2) + 0.5 / square(root);
}

// Both inverses are log(2x) to the last place long before their squares overflow.
Tensor log_of_double_if_large(const Tensor& x, const Tensor& otherwise) {
  return where(x > 1e9, log(x) + std::numbers::ln2, otherwise);
}

Tensor asinh(const Tensor& x) {
  const Tensor a = abs(x);
  return copysign(log_of_double_if_large(a, log1p(a + a * a / (1 + sqrt(1 + a * a)))), x);
}

Tensor acosh(const Tensor& x) {
  return log_of_double_if_large(x, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)));
}

Tensor atanh(const Tensor& x) { return (log1p(x) - log1p(-x)) / 2; }

}  // namespace

void declare_transcendental(Declarations& ops) {
  ops.primitive("sqrt(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("exp(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("expm1(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("log(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("log1p(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("erf(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("sin(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("cos(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("tanh(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.primitive("atan2(Tensor self, Tensor other) -> Tensor")
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");

  ops.composite("rsqrt(Tensor self) -> Tensor", rsqrt)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("exp2(Tensor self) -> Tensor", exp2)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("log2(Tensor self) -> Tensor", log2)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("log10(Tensor self) -> Tensor", log10)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("tan(Tensor self) -> Tensor", tan)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("asin(Tensor self) -> Tensor", asin)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("acos(Tensor self) -> Tensor", acos)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("atan(Tensor self) -> Tensor", atan)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("sinh(Tensor self) -> Tensor", sinh)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("cosh(Tensor self) -> Tensor", cosh)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("deg2rad(Tensor self) -> Tensor", deg2rad)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("rad2deg(Tensor self) -> Tensor", rad2deg)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("asinh(Tensor self) -> Tensor", asinh)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("acosh(Tensor self) -> Tensor", acosh)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("atanh(Tensor self) -> Tensor", atanh)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("logit(Tensor self, float? eps=None) -> Tensor", logit)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("logaddexp(Tensor self, Tensor other) -> Tensor", logaddexp)
      .pointwise(on_floats)
      .with_out("out");
  ops.composite("logaddexp2(Tensor self, Tensor other) -> Tensor", logaddexp2)
      .pointwise(on_floats)
      .with_out("out");
  ops.composite("xlogy.Tensor(Tensor self, Tensor other) -> Tensor", xlogy)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("OutTensor");
  ops.alias("xlogy.Scalar_Other(Tensor self, Scalar other) -> Tensor", "xlogy.Tensor")
      .with_inplace()
      .with_out("OutScalar_Other");
  ops.alias("xlogy.Scalar_Self(Scalar self, Tensor other) -> Tensor", "xlogy.Tensor")
      .with_out("OutScalar_Self");
  ops.native("hypot(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
}

}  // namespace keyrail::aten
