// Fourier transforms, against the sum that defines them.
#include "examples.hpp"

#include <numbers>

namespace {

double distance(const Tensor& a, const Tensor& b) {
  REQUIRE(sizes_of(a) == sizes_of(b));
  return kr::max(kr::abs(a - b)).item().to<double>();
}

// Of a complex128 vector.
Tensor by_definition(const Tensor& x) {
  const Tensor k = kr::arange(x.numel(), DType::float64);
  const Tensor angles = kr::outer(k, k) % x.numel() / x.numel() * (-2 * std::numbers::pi);
  return kr::matmul(kr::polar(kr::ones_like(angles), angles), x);
}

}  // namespace

TEST_CASE("transforms of even, odd and prime lengths are the defining sums, and invert") {
  kr::manual_seed(0);
  for (const int64_t length : {1, 2, 4, 6, 15, 49, 61, 67, 134, 400}) {
    INFO("length ", length);
    const Tensor z = kr::randn({length}, DType::complex128);
    CHECK(distance(kr::fft_fft(z), by_definition(z)) < 1e-11);
    CHECK(distance(kr::fft_ifft(kr::fft_fft(z)), z) < 1e-13);

    const Tensor x = kr::real(z);
    const Tensor whole = by_definition(x.to(DType::complex128));
    CHECK(distance(kr::fft_rfft(x), kr::narrow(whole, 0, 0, length / 2 + 1)) < 1e-11);
    CHECK(distance(kr::fft_irfft(kr::fft_rfft(x), length), x) < 1e-13);
  }
}

TEST_CASE("a large prime length is transformed, where the defining sum would take minutes") {
  constexpr int64_t prime = 200003;
  const Tensor angles = kr::arange(prime, DType::float64) * (2 * std::numbers::pi * 5 / prime);
  const Tensor spectrum = kr::fft_fft(kr::polar(kr::ones_like(angles), angles), {}, -1, "forward");
  CHECK(distance(spectrum, (kr::arange(prime) == 5).to(DType::float64)) < 1e-12);
}

TEST_CASE("a transform of two dimensions is that of each in turn") {
  const Tensor x = kr::t(counting({4, 6}));
  CHECK(distance(kr::fft_rfft2(x), kr::fft_fft(kr::fft_rfft(x), {}, 0)) < 1e-5);
  CHECK(distance(kr::fft_irfft2(kr::fft_rfft2(x)), x) < 1e-5);
  CHECK(sizes_of(kr::fft_rfft(counting({0, 4}))) == Ints{0, 3});
}

TEST_CASE("frequencies and windows have their textbook values") {
  CHECK(floats_of(kr::fft_fftshift(kr::fft_fftfreq(4))) == Floats{-0.5, -0.25, 0, 0.25});
  CHECK(floats_of(kr::fft_rfftfreq(4, 0.5)) == Floats{0, 0.5, 1});
  CHECK(floats_of(kr::bartlett_window(5, false)) == Floats{0, 0.5, 1, 0.5, 0});
  CHECK(distance(kr::hann_window(4), Tensor::of<float>({0, 0.5, 1, 0.5})) < 1e-6);
  CHECK(distance(kr::hamming_window(3, false), Tensor::of<float>({0.08, 1, 0.08})) < 1e-6);
  CHECK(distance(kr::blackman_window(4), Tensor::of<float>({0, 0.34, 1, 0.34})) < 1e-6);
  // 1 / I0(1)
  CHECK(distance(kr::kaiser_window(2, true, 1.0), Tensor::of<float>({0.789848, 1})) < 1e-6);
}

TEST_CASE("istft undoes stft") {
  kr::manual_seed(0);
  const Tensor x = kr::randn({2, 64});
  const Tensor window = kr::hann_window(12);
  const Tensor frames =
      kr::stft(kr::constant_pad_nd(x, {8, 8}), 16, 4, 12, window, false, {}, true);
  CHECK(kr::text(frames) == "complex64[2, 9, 17]");
  CHECK(distance(kr::istft(frames, 16, 4, 12, window), x) < 1e-5);
  CHECK(error_of([&] { kr::istft(frames, 16, 12, 12, window); }) == Contains("add up to 0"));
}

TEST_CASE("transforms refuse what they cannot do") {
  const Tensor x = counting({4});
  CHECK(error_of([&] { kr::fft_fft(x, 0); }) == Contains("at least one point, got 0"));
  CHECK(error_of([&] { kr::fft_fft(x, {}, -1, "both"); }) == Contains("got \"both\""));
  CHECK(error_of([&] { kr::fft_fft(x.to(DType::float16)); }) == Contains("float16"));
  CHECK(error_of([&] { kr::fft_fft2(x); }) == Contains("dimension -2 is out of range"));
  CHECK(error_of([&] { kr::stft(x, 8, 2, {}, {}, false, {}, true); }) == Contains("n_fft is 8"));
}
