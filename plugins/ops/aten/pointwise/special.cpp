// The gamma, error and Bessel functions and their relatives.
#include "declarations.hpp"
#include "rules/conforming.hpp"

#include <cmath>
#include <numbers>

namespace keyrail::aten {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Tensor derivative_of_digamma(int64_t order, const Tensor& x) {
  if (order < 0) {
    fail(ErrorKind::value, "the order cannot be negative, got ", order);
  }
  if (order == 0) {
    return digamma(x);
  }
  const DType dtype = floating_dtype(x.dtype());
  const double next = static_cast<double>(order) + 1;
  const double factor = order % 2 == 1 ? std::tgamma(next) : -std::tgamma(next);
  return (special_zeta(next, x.to(widened(dtype))) * factor).to(dtype);
}

Tensor write_polygamma(const Tensor& x, int64_t order) { return polygamma_out(x, order, x); }

Tensor multivariate_lgamma(const Tensor& x, int64_t p) {
  if (p < 1) {
    fail(ErrorKind::value, "p must be at least 1, got ", p);
  }
  const Tensor terms = lgamma(unsqueeze(x, -1) - arange(p, x.dtype(), x.device()) / 2);
  const auto count = static_cast<double>(p);
  return sum(terms, -1) + count * (count - 1) / 4 * std::log(std::numbers::pi);
}

Tensor normal_cdf(const Tensor& x) { return erfc(x / -std::numbers::sqrt2) / 2; }

// Far to the left the distribution function underflows, but not once it is scaled.
Tensor log_normal_cdf(const Tensor& x) {
  const Tensor t = x / std::numbers::sqrt2;
  return where(x < -1, log(special_erfcx(-t) / 2) - t * t, log1p(erfc(t) / -2));
}

Tensor entropy(const Tensor& x) { return where(x < 0, -infinity, 0 - xlogy(x, x)); }

Tensor times_log1p(const Tensor& x, const Tensor& y) {
  return where((x == 0) & ~isnan(y), 0, x * log1p(y));
}

Tensor sine_over_argument(const Tensor& x) { return where(x == 0, 1, sin(x) / x); }
Tensor normalized_sinc(const Tensor& x) { return sine_over_argument(x * std::numbers::pi); }
Tensor spherical_bessel(const Tensor& x) { return where(isinf(x), 0, sine_over_argument(x)); }

void add_gamma_functions(Declarations& ops) {
  ops.native("lgamma(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.native("digamma(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.composite("polygamma(int n, Tensor self) -> Tensor", derivative_of_digamma).with_out("out");
  ops.composite("polygamma_(Tensor(a!) self, int n) -> Tensor(a!)", write_polygamma);
  ops.composite("mvlgamma(Tensor self, int p) -> Tensor", multivariate_lgamma)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.native("igamma(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.native("igammac(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.native("special_zeta(Tensor self, Tensor other) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_zeta.self_scalar(Scalar self, Tensor other) -> Tensor", "special_zeta")
      .with_out("self_scalar_out");
  ops.alias("special_zeta.other_scalar(Tensor self, Scalar other) -> Tensor", "special_zeta")
      .with_out("other_scalar_out");
}

void add_probability_functions(Declarations& ops) {
  ops.native("erfc(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.native("erfinv(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.native("special_erfcx(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_ndtri(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.composite("special_ndtr(Tensor self) -> Tensor", normal_cdf)
      .pointwise(as_floats)
      .with_out("out");
  ops.composite("special_log_ndtr(Tensor self) -> Tensor", log_normal_cdf)
      .pointwise(as_floats)
      .with_out("out");
  ops.composite("special_entr(Tensor self) -> Tensor", entropy)
      .pointwise(as_floats)
      .with_out("out");
  ops.composite("special_xlog1py(Tensor self, Tensor other) -> Tensor", times_log1p)
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_xlog1py.self_scalar(Scalar self, Tensor other) -> Tensor", "special_xlog1py")
      .with_out("self_scalar_out");
  ops.alias("special_xlog1py.other_scalar(Tensor self, Scalar other) -> Tensor", "special_xlog1py")
      .with_out("other_scalar_out");
}

void add_bessel_functions(Declarations& ops) {
  ops.native("i0(Tensor self) -> Tensor").pointwise(as_floats).with_inplace().with_out("out");
  ops.native("special_i0e(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_i1(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_i1e(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_bessel_j0(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_bessel_j1(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_bessel_y0(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_bessel_y1(Tensor self) -> Tensor").pointwise(as_floats).with_out("out");
  ops.native("special_modified_bessel_k0(Tensor self) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.native("special_modified_bessel_k1(Tensor self) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.native("special_scaled_modified_bessel_k0(Tensor x) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.native("special_scaled_modified_bessel_k1(Tensor x) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.native("special_airy_ai(Tensor x) -> Tensor").pointwise(as_floats).with_out("out");
  ops.composite("special_spherical_bessel_j0(Tensor x) -> Tensor", spherical_bessel)
      .pointwise(as_floats)
      .with_out("out");
  ops.composite("sinc(Tensor self) -> Tensor", normalized_sinc)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
}

}  // namespace

void declare_special(Declarations& ops) {
  add_gamma_functions(ops);
  add_probability_functions(ops);
  add_bessel_functions(ops);
}

}  // namespace keyrail::aten
