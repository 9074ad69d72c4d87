// The two 16-bit floats, as storage types: convert to float to compute.
#pragma once

#include <bit>
#include <cstdint>

namespace keyrail {

/// IEEE binary16. Conversions round to nearest, ties to even.
class Float16 {
 public:
  Float16() = default;
  explicit Float16(float value) : bits_(narrow(value)) {}

  operator float() const {
    const uint32_t sign = static_cast<uint32_t>(bits_ & 0x8000U) << 16;
    const uint32_t shifted = static_cast<uint32_t>(bits_ & 0x7fffU) << 13;
    if (shifted >= 0x7c00U << 13) {
      return std::bit_cast<float>(sign | shifted | 0x7f800000U);
    }
    if (shifted < 0x0400U << 13) {
      const float subnormal = static_cast<float>(bits_ & 0x3ffU) * 0x1p-24F;
      return sign != 0 ? -subnormal : subnormal;
    }
    return std::bit_cast<float>(sign | (shifted + rebias));
  }

 private:
  static constexpr uint32_t rebias = (127U - 15U) << 23;

  static uint16_t narrow(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t sign = (bits >> 16) & 0x8000U;
    const uint32_t magnitude = bits & 0x7fffffffU;
    uint32_t rest = 0;
    if (magnitude > 0x7f800000U) {
      rest = 0x7e00U;
    } else if (magnitude >= std::bit_cast<uint32_t>(0x1p16F)) {
      rest = 0x7c00U;
    } else if (magnitude < std::bit_cast<uint32_t>(0x1p-14F)) {
      // Floats from 0.5 are spaced as binary16's subnormals are, so the addition does the rounding.
      rest = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ffU;
    } else {
      rest = (magnitude - rebias + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    }
    return static_cast<uint16_t>(sign | rest);
  }

  uint16_t bits_;
};

/// The upper half of a float. Conversions round to nearest, ties to even.
class BFloat16 {
 public:
  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    bits_ = static_cast<uint16_t>(is_nan ? 0x7fc0U : (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16);
  }

  operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits_) << 16); }

 private:
  uint16_t bits_;
};

}  // namespace keyrail
