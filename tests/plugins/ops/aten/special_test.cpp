// Pointwise functions beyond arithmetic. Expected values are identities or the C library's.
#include "examples.hpp"

#include <cmath>
#include <numbers>

namespace {

using std::numbers::pi;

constexpr double infinity = std::numeric_limits<double>::infinity();

Tensor number(double x) { return Tensor::of<double>({x}); }
double value_of(const Tensor& x) { return x.item().to<double>(); }
doctest::Approx near(double x, double error = 1e-13) {
  return doctest::Approx(x).epsilon(error).scale(0);
}

}  // namespace

TEST_CASE("the formulas of the hyperbolic functions hold near 0 and near overflow") {
  const auto far = [](double x) { return number(x).to(test_device("deferred")); };
  for (const double x : {1e-20, -0.3, 5.0, -710.2}) {
    CHECK(value_of(kr::sinh(far(x))) == near(std::sinh(x)));
    CHECK(value_of(kr::cosh(far(x))) == near(std::cosh(x)));
  }
  for (const double x : {1e-20, 0.3, 5.0, 1e12, 1.7e308}) {
    CHECK(value_of(kr::asinh(far(-x))) == near(std::asinh(-x)));
    CHECK(value_of(kr::acosh(far(x + 1.0001))) == near(std::acosh(x + 1.0001)));
  }
  CHECK(std::isnan(value_of(kr::acosh(far(0.5)))));
}

TEST_CASE("the logarithm of a power of its base is whole") {
  const Tensor exponents = kr::arange(-120, 120, 1, DType::float32);
  CHECK(kr::equal(kr::log2(kr::exp2(exponents)), exponents));
  CHECK(floats_of(kr::log10(Tensor::of<float>({10, 1e3, 1e5, 1e10}))) == Floats{1, 3, 5, 10});
}

TEST_CASE("the gamma functions have their known values") {
  CHECK(value_of(kr::lgamma(number(5))) == near(std::log(24)));
  CHECK(value_of(kr::digamma(number(1))) == near(-std::numbers::egamma));
  CHECK(value_of(kr::digamma(number(0))) == -infinity);
  CHECK(value_of(kr::polygamma(1, number(1))) == near(pi * pi / 6));
  CHECK(value_of(kr::polygamma(1, number(-0.5))) == near(pi * pi / 2 + 4));
  CHECK(value_of(kr::special_zeta(4, number(1))) == near(std::pow(pi, 4) / 90));
  CHECK(value_of(kr::igammac(number(1), 30)) == near(std::exp(-30)));
  CHECK(error_of([] { kr::polygamma(-1, number(1)); }) == Contains("got -1"));
}

TEST_CASE("the error functions keep their digits in the tails") {
  CHECK(value_of(kr::erfinv(number(std::erf(0.75)))) == near(0.75));
  CHECK(value_of(kr::erfinv(number(-1))) == -infinity);
  CHECK(std::isnan(value_of(kr::erfinv(number(2)))));
  CHECK(value_of(kr::special_ndtri(kr::special_ndtr(number(-30)))) == near(-30));
  const auto tail = static_cast<double>(std::exp(900.0L) * std::erfc(30.0L));
  CHECK(value_of(kr::special_erfcx(number(30))) == near(tail));
}

TEST_CASE("the modified Bessel functions have the Wronskian 1/x, also where they overflow") {
  for (const double at : {0.1, 7.0, 599.0, 601.0, 1e6}) {
    const Tensor x = number(at);
    CHECK(value_of(kr::special_i0e(x) * kr::special_scaled_modified_bessel_k1(x) +
                   kr::special_i1e(x) * kr::special_scaled_modified_bessel_k0(x)) == near(1 / at));
  }
}

TEST_CASE("orthogonal polynomials have their closed forms, at any degree") {
  CHECK(value_of(kr::special_legendre_polynomial_p(number(0.5), 2)) == -0.125);
  CHECK(value_of(kr::special_hermite_polynomial_h(number(2), 3)) == 40);
  CHECK(value_of(kr::special_laguerre_polynomial_l(number(2), -1)) == 0);
  CHECK(value_of(kr::special_chebyshev_polynomial_u(number(-1), 1e12 + 1)) == -1e12 - 2);
  CHECK(value_of(kr::special_chebyshev_polynomial_u(number(std::cos(1)), 100)) ==
        near(std::sin(101) / std::sin(1), 1e-11));
}

TEST_CASE("floats are taken apart and put together exactly") {
  const auto [mantissas, exponents] = kr::frexp(Tensor::of<float>({0x1.8p127, 0x1p-149, 0}));
  CHECK(floats_of(mantissas) == Floats{0.75, 0.5, 0});
  CHECK(ints_of(exponents) == Ints{128, -148, 0});
  CHECK(floats_of(kr::ldexp(mantissas, exponents)) == Floats{0x1.8p127, 0x1p-149, 0});
  CHECK(floats_of(kr::copysign(Tensor::of<float>({2}), -0.0)) == Floats{-2});
  const Tensor from = Tensor::of<float>({1, 0, -1}).to(DType::float16);
  CHECK(floats_of(kr::nextafter(from, kr::full({}, -1.0))) == Floats{1 - 0x1p-11, -0x1p-24, -1});
}

TEST_CASE("a shift by the width or more leaves only the sign") {
  const Tensor x = Tensor::of<int8_t>({-100, -100, -100, 100, 3});
  const Tensor counts = Tensor::of<int8_t>({3, 7, 8, 100, -1});
  CHECK(ints_of(kr::bitwise_right_shift(x, counts)) == Ints{-13, -1, -1, 0, 0});
  CHECK(ints_of(kr::bitwise_left_shift(x, counts)) == Ints{-32, 0, 0, 0, 0});
  CHECK(error_of([] { kr::bitwise_left_shift(number(1), 1); }) == Contains("for float64"));
}

TEST_CASE("common divisors and multiples are never negative") {
  const Tensor x = Tensor::of<int32_t>({-12, 0, 0});
  const Tensor y = Tensor::of<int32_t>({18, -5, 0});
  CHECK(ints_of(kr::gcd(x, y)) == Ints{6, 5, 0});
  CHECK(ints_of(kr::lcm(x, y)) == Ints{36, 0, 0});
}

TEST_CASE("integer division by zero names the operator and the values") {
  const doctest::String error = error_of([] { kr::remainder(Tensor::of<int64_t>({7}), 0); });
  CHECK(error == Contains("aten::remainder"));
  CHECK(error == Contains("7 by 0"));
}

TEST_CASE("a 16-bit quotient is rounded before it is truncated") {
  // 200 / 1.5 is 133.33 and 202 / 1.5 is 134.67, where bfloat16 has only whole numbers.
  const Tensor x = Tensor::of<float>({200, 202}).to(DType::bfloat16);
  CHECK(floats_of(kr::div(x, kr::full_like(x, 1.5), "trunc")) == Floats{133, 135});
}
