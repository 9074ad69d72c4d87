// The gamma, error and Bessel functions, in float64. Boost.Math and the C library compute them;
// this file adds the answers at the poles and ends, the scaled forms and the Hurwitz zeta function.
#include <boost/math/special_functions/airy.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

#include "engines/formula.hpp"
#include "families.hpp"

namespace keyrail::cpu {
namespace {

namespace math = boost::math;
namespace policies = math::policies;

// Answers with NaN or infinity instead of an exception, and keeps out of long double.
constexpr policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>
    quietly;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double pi = std::numbers::pi;

// ---- Gamma ----

// std::lgamma writes the sign to a global, for which threads would race.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double digamma(double x) {
  if (x == 0) {
    return std::copysign(infinity, -x);
  }
  if (!std::isfinite(x)) {
    return x > 0 ? infinity : nan;
  }
  return math::digamma(x, quietly);
}

template <bool upper>
double incomplete_gamma(double a, double x) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == infinity))) {
    return nan;
  }
  if (a == 0 || x == infinity) {
    return upper ? 0 : 1;
  }
  if (x == 0 || a == infinity) {
    return upper ? 1 : 0;
  }
  return upper ? math::gamma_q(a, x, quietly) : math::gamma_p(a, x, quietly);
}

// The sum of (q + k)^-s over k from 0, for positive q. After the first terms, the rest are an
// integral with Euler and Maclaurin's corrections.
double zeta_series(double s, double q) {
  constexpr int first_terms = 16;
  // The Bernoulli numbers B(2j) over (2j)!.
  constexpr std::array corrections = {1.0 / 12,         -1.0 / 720,     1.0 / 30240,
                                      -1.0 / 1209600,   1.0 / 47900160, -691.0 / 1307674368000,
                                      1.0 / 74724249600};
  double total = 0;
  for (int k = 0; k < first_terms; ++k) {
    total += std::pow(q + k, -s);
  }
  const double start = q + first_terms;
  const double power = std::pow(start, -s);
  total += std::pow(start, 1 - s) / (s - 1) + power / 2;
  double derivative = power > 0 ? s * power / start : 0;
  for (size_t j = 0; j < corrections.size() && derivative > 0; ++j) {
    total += corrections[j] * derivative;
    const double exponent = s + 2 * static_cast<double>(j);
    derivative *= (exponent + 1) * (exponent + 2) / (start * start);
  }
  return total;
}

double hurwitz_zeta(double s, double q) {
  if (s <= 1) {
    return s == 1 ? infinity : nan;
  }
  if (!(q <= 0)) {
    return zeta_series(s, q);
  }
  const double fraction = q - std::floor(q);
  if (q == std::floor(q)) {
    return infinity;
  }
  // The negative terms mirror a stretch of another series. Their sign needs a whole exponent.
  const double mirrored = zeta_series(s, std::ceil(q) - q) - zeta_series(s, 1 - q);
  return zeta_series(s, fraction) + std::pow(-1, s) * mirrored;
}

// ---- The error function ----

double inverse_erf(double x) { return std::isnan(x) ? x : math::erf_inv(x, quietly); }

double inverse_normal_cdf(double p) {
  return std::isnan(p) ? p : 0 - std::numbers::sqrt2 * math::erfc_inv(2 * p, quietly);
}

// exp(x^2) erfc(x). From 26 on erfc underflows, and the asymptotic series is exact.
double scaled_erfc(double x) {
  if (x < -27) {
    return infinity;
  }
  if (x < 26) {
    const double square = x * x;
    return std::exp(square) * std::erfc(x) * (1 + std::fma(x, x, -square));
  }
  double series = 1;
  for (int k = 8; k > 0; --k) {
    series = 1 - series * (2 * k - 1) / (2 * x * x);
  }
  return series * std::numbers::inv_sqrtpi / x;
}

// ---- Bessel ----

// Beyond this the modified functions near the ends of float64, and their series is exact.
constexpr double far = 600;

// The asymptotic series of K at x, which is that of I at -x.
double bessel_series(int order, double x) {
  double series = 1;
  for (int k = 8; k > 0; --k) {
    series = 1 + series * (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
  }
  return series;
}

template <int order>
double scaled_bessel_i(double x) {
  const double a = std::abs(x);
  const double scaled = a < far ? math::cyl_bessel_i(order, a, quietly) * std::exp(-a)
                                : bessel_series(order, -a) / std::sqrt(2 * pi) / std::sqrt(a);
  return order == 1 ? std::copysign(scaled, x) : scaled;
}

template <int order>
double bessel_i(double x) {
  if (std::abs(x) < far) {
    return math::cyl_bessel_i(order, x, quietly);
  }
  const double root = std::exp(std::abs(x) / 2);
  return scaled_bessel_i<order>(x) * root * root;
}

template <int order>
double scaled_bessel_k(double x) {
  if (!(x > 0)) {
    return x == 0 ? infinity : nan;
  }
  return x < far ? math::cyl_bessel_k(order, x, quietly) * std::exp(x)
                 : bessel_series(order, x) * std::sqrt(pi / 2 / x);
}

template <int order>
double bessel_k(double x) {
  return scaled_bessel_k<order>(x) * std::exp(-x);
}

double airy_ai(double x) {
  if (!std::isfinite(x)) {
    return nan;
  }
  return x > 110 ? 0 : math::airy_ai(x, quietly);
}

template <double (*function)(double)>
void add(const Kernels& kernels, const char* schema) {
  const auto on_element = [](double x) { return function(x); };
  add_formula(kernels, schema, Formula().plain<floating_dtypes>(on_element, Cost::library_call));
}

template <double (*function)(double, double)>
void add(const Kernels& kernels, const char* schema) {
  const auto on_elements = [](double x, double y) { return function(x, y); };
  add_formula(kernels, schema, Formula().plain<floating_dtypes>(on_elements, Cost::library_call));
}

}  // namespace

void add_special_kernels(const Kernels& kernels) {
  add<log_gamma>(kernels, "aten::lgamma(Tensor self) -> Tensor");
  add<digamma>(kernels, "aten::digamma(Tensor self) -> Tensor");
  add<incomplete_gamma<false>>(kernels, "aten::igamma(Tensor self, Tensor other) -> Tensor");
  add<incomplete_gamma<true>>(kernels, "aten::igammac(Tensor self, Tensor other) -> Tensor");
  add<hurwitz_zeta>(kernels, "aten::special_zeta(Tensor self, Tensor other) -> Tensor");
  add<inverse_erf>(kernels, "aten::erfinv(Tensor self) -> Tensor");
  add<inverse_normal_cdf>(kernels, "aten::special_ndtri(Tensor self) -> Tensor");
  add<scaled_erfc>(kernels, "aten::special_erfcx(Tensor self) -> Tensor");
  add<j0>(kernels, "aten::special_bessel_j0(Tensor self) -> Tensor");
  add<j1>(kernels, "aten::special_bessel_j1(Tensor self) -> Tensor");
  add<y0>(kernels, "aten::special_bessel_y0(Tensor self) -> Tensor");
  add<y1>(kernels, "aten::special_bessel_y1(Tensor self) -> Tensor");
  add<bessel_i<0>>(kernels, "aten::i0(Tensor self) -> Tensor");
  add<bessel_i<1>>(kernels, "aten::special_i1(Tensor self) -> Tensor");
  add<scaled_bessel_i<0>>(kernels, "aten::special_i0e(Tensor self) -> Tensor");
  add<scaled_bessel_i<1>>(kernels, "aten::special_i1e(Tensor self) -> Tensor");
  add<bessel_k<0>>(kernels, "aten::special_modified_bessel_k0(Tensor self) -> Tensor");
  add<bessel_k<1>>(kernels, "aten::special_modified_bessel_k1(Tensor self) -> Tensor");
  add<scaled_bessel_k<0>>(kernels, "aten::special_scaled_modified_bessel_k0(Tensor x) -> Tensor");
  add<scaled_bessel_k<1>>(kernels, "aten::special_scaled_modified_bessel_k1(Tensor x) -> Tensor");
  add<airy_ai>(kernels, "aten::special_airy_ai(Tensor x) -> Tensor");
}

}  // namespace keyrail::cpu
