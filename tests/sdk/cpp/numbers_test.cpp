#include <cmath>
#include <limits>

#include "support/checks.hpp"

namespace {

// IEEE 754's definition of binary16.
float float16_from_bits(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude =
      std::ldexp(fraction + (exponent > 0 ? 1024.F : 0.F), std::max(exponent, 1) - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? INFINITY : NAN;
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

template <class Half>
uint16_t bits_of(float value) {
  return std::bit_cast<uint16_t>(Half(value));
}

}  // namespace

TEST_CASE("every float16 widens to the value that IEEE 754 gives it") {
  int wrong = 0;
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const float expected = float16_from_bits(bits);
    const float actual = std::bit_cast<kr::Float16>(static_cast<uint16_t>(bits));
    const bool same = std::bit_cast<uint32_t>(actual) == std::bit_cast<uint32_t>(expected);
    wrong += (std::isnan(expected) ? std::isnan(actual) : same) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a float narrows to the nearest float16, and a tie to the even one") {
  int wrong = 0;
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const float low = float16_from_bits(bits);
    const float high = bits == 0x7bff ? 65536.F : float16_from_bits(bits + 1);
    const float tie = (low + high) / 2;
    wrong += bits_of<kr::Float16>(-low) != (bits | 0x8000) ? 1 : 0;
    wrong += bits_of<kr::Float16>(std::nextafter(tie, low)) != bits ? 1 : 0;
    wrong += bits_of<kr::Float16>(tie) != bits + bits % 2 ? 1 : 0;
    wrong += bits_of<kr::Float16>(std::nextafter(tie, high)) != bits + 1 ? 1 : 0;
  }
  CHECK(wrong == 0);
  CHECK(bits_of<kr::Float16>(1e30F) == 0x7c00);
  CHECK(std::isnan(static_cast<float>(kr::Float16(NAN))));
}

TEST_CASE("bfloat16 rounds to even, and keeps a NaN whose payload is in the low bits") {
  CHECK(bits_of<kr::BFloat16>(1 + 0x1p-8F) == 0x3f80);
  CHECK(bits_of<kr::BFloat16>(1 + 0x3p-8F) == 0x3f82);
  CHECK(bits_of<kr::BFloat16>(std::numeric_limits<float>::max()) == 0x7f80);
  CHECK(std::isnan(static_cast<float>(kr::BFloat16(std::bit_cast<float>(0x7f800001)))));
}

TEST_CASE("a scalar keeps its kind, and casts with no undefined behaviour") {
  CHECK(kr::text(kr::Scalar(true), " ", kr::Scalar(2), " ", kr::Scalar(2.0)) == "True 2 2.0");
  CHECK(kr::Scalar(-2.9).to<int32_t>() == -2);
  CHECK(kr::Scalar(257).to<uint8_t>() == 1);
  CHECK(kr::Scalar(0.5).to<bool>());
  CHECK(kr::Scalar(NAN).to<int64_t>() == std::numeric_limits<int64_t>::min());
}
