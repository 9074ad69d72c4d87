// Complex tensors, with std::complex as the reference.
#include "examples.hpp"

#include <complex>

namespace {

using Complex = std::complex<double>;

Tensor tensor_of(const std::vector<Complex>& numbers) {
  const std::span parts(reinterpret_cast<const double*>(numbers.data()), 2 * numbers.size());
  return kr::view_as_complex(Tensor::of<double>(parts, {std::ssize(numbers), 2}));
}

template <class Function>
void check_each(const Tensor& result, const std::vector<Complex>& inputs, Function expected) {
  const auto parts = kr::view_as_real(result.to(DType::complex128)).to_vector<double>();
  REQUIRE(parts.size() == 2 * inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    INFO("element ", i);
    const Complex wanted = expected(inputs[i]);
    CHECK(std::abs(Complex(parts[2 * i], parts[2 * i + 1]) - wanted) <= 1e-13 * std::abs(wanted));
  }
}

}  // namespace

TEST_CASE("complex arithmetic is that of std::complex") {
  const std::vector<Complex> numbers = {{1, 2}, {-3, 0.5}, {-4, -1e-9}, {0, -1}, {2, 0}};
  const Tensor z = tensor_of(numbers);
  const Tensor w = tensor_of({{2, -1}});
  check_each(z + 2, numbers, [](Complex x) { return x + 2.0; });
  check_each(1 - z * w, numbers, [](Complex x) { return 1.0 - x * Complex(2, -1); });
  check_each(w / z, numbers, [](Complex x) { return Complex(2, -1) / x; });
  check_each((z * 1e200) / (z * 1e200), numbers, [](Complex) { return 1.0; });
  check_each(kr::conj(z), numbers, [](Complex x) { return std::conj(x); });
  check_each(kr::polar(kr::abs(z), kr::angle(z)), numbers, [](Complex x) { return x; });
  check_each(kr::sgn(z), numbers, [](Complex x) { return x / std::abs(x); });
  check_each(kr::exp(z), numbers, [](Complex x) { return std::exp(x); });
  check_each(kr::log(z), numbers, [](Complex x) { return std::log(x); });
  check_each(kr::sqrt(z), numbers, [](Complex x) { return std::sqrt(x); });
  check_each(kr::sin(z) + kr::cos(z), numbers, [](Complex x) { return std::sin(x) + std::cos(x); });
  check_each(kr::pow(z, w), numbers, [](Complex x) { return std::pow(x, Complex(2, -1)); });
}

TEST_CASE("sums, products of matrices and indexing carry both parts") {
  const Tensor z = tensor_of({{1, 2}, {3, -4}});
  CHECK(floats_of(kr::view_as_real(kr::sum(z))) == Floats{4, -2});
  CHECK(floats_of(kr::view_as_real(kr::matmul(z, z))) == Floats{-10, -20});
  CHECK(floats_of(kr::view_as_real(kr::vdot(z, z))) == Floats{30, 0});
  CHECK(floats_of(kr::view_as_real(kr::inner(z, z))) == Floats{-10, -20});
  CHECK(floats_of(kr::view_as_real(kr::cat({kr::flip(z, {0}), counting({1})}))) ==
        Floats{3, -4, 1, 2, 0, 0});
  CHECK(ints_of(z == tensor_of({{1, -4}, {3, -4}})) == Ints{0, 1});
}

TEST_CASE("a complex signal can be padded with its own elements") {
  const Tensor z = kr::unsqueeze(tensor_of({{1, 2}, {3, 4}}), 0);
  CHECK(floats_of(kr::view_as_real(kr::pad(z, {1, 0}, "reflect"))) == Floats{3, 4, 1, 2, 3, 4});
  CHECK(floats_of(kr::view_as_real(kr::pad(z, {1, 0}, "replicate"))) == Floats{1, 2, 1, 2, 3, 4});
  CHECK(floats_of(kr::view_as_real(kr::pad(z, {0, 1}, "circular"))) == Floats{1, 2, 3, 4, 1, 2});
}

TEST_CASE("the parts are views, and in-place forms write both") {
  const Tensor z = tensor_of({{1, 2}});
  kr::imag(z) += 1;
  z *= z;
  CHECK(floats_of(kr::view_as_real(z)) == Floats{-8, 6});
  CHECK(error_of([&] { counting({1}) *= z; }) == Contains("cannot be cast to the float32"));
  CHECK(error_of([] { kr::view_as_complex(kr::t(counting({2, 2}))); }) == Contains("[1, 2]"));
}

TEST_CASE("a complex dtype keeps the wider precision, unless it is that of a 0-d tensor") {
  const Tensor narrow = kr::ones({1}, DType::complex64);
  CHECK(dtype_name(narrow + kr::ones({1}, DType::float64)) == "complex128");
  CHECK(dtype_name(narrow + kr::ones({1}, DType::int64)) == "complex64");
  CHECK(dtype_name(counting({1}) * kr::ones({}, DType::complex128)) == "complex64");
}

TEST_CASE("a cast that loses the imaginary part warns, and one to bool looks at both") {
  const Warnings warnings;
  const Tensor z = tensor_of({{0, 2}, {0, 0}, {3, 0}});
  CHECK(ints_of(z.to(DType::boolean)) == Ints{1, 0, 1});
  CHECK(warnings.texts.empty());
  CHECK(floats_of(z) == Floats{0, 0, 3});
  REQUIRE(warnings.texts.size() == 1);
  CHECK(warnings.texts[0] == Contains("discards the imaginary part"));
}

TEST_CASE("an operator that was written for real numbers refuses complex ones") {
  const Tensor z = tensor_of({{1, 2}, {3, 4}});
  CHECK(error_of([&] { kr::var(z, true); }) == Contains("not implemented for complex numbers"));
  CHECK(error_of([&] { kr::prod(z, 0); }) == Contains("complex128[2]"));
  CHECK(error_of([&] { kr::relu(z); }) == Contains("not defined for complex128"));
  CHECK(error_of([&] { kr::amax(z); }) == Contains("complex128"));
  CHECK(error_of([&] { kr::index_select(z, 0, z); }) == Contains("index cannot be complex"));
  CHECK(error_of([&] { kr::sum(z).item(); }) == Contains("read real() and imag()"));
}

TEST_CASE("a device needs no complex kernels") {
  const kr::Scope quietly({.fallback = kr::Fallback::allow});
  const Tensor z = tensor_of({{1, 2}}).to(test_device("deferred"));
  CHECK(floats_of(kr::view_as_real(kr::fft_fft(z * z + 1))) == Floats{-2, 4});
  CHECK(kr::text(kr::abs(kr::fft_rfft(kr::empty({8}, DType::float32, "meta")))) ==
        "float32[5]@meta");
}
