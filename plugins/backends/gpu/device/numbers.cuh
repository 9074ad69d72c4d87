// The element types, and arithmetic on the numbers that they are computed as.
#pragma once

#include <math.h>
#include <string.h>

#include <type_traits>

#include "device/kernel.hpp"
#include "dialect.cuh"

namespace keyrail::gpu {

template <class To, class From>
GPU_FUNCTION To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

struct Half {
  Half() = default;
  GPU_FUNCTION explicit Half(float value) : bits(half_from_float(value)) {}
  GPU_FUNCTION operator float() const { return float_from_half(bits); }

  uint16_t bits;
};

struct BFloat {
  BFloat() = default;
  GPU_FUNCTION explicit BFloat(float value) : bits(bfloat_from_float(value)) {}
  GPU_FUNCTION operator float() const { return bits_as<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T>;

template <class T>
using NumberOf =
    std::conditional_t<is_integer<T>, std::conditional_t<sizeof(T) == 8, int64_t, int32_t>,
                       std::conditional_t<sizeof(T) == 8, double, float>>;

template <class Number>
GPU_FUNCTION Number value_of(const Constant& constant) {
  if constexpr (is_integer<Number>) {
    return static_cast<Number>(constant.integer);
  } else if constexpr (sizeof(Number) == 8) {
    return constant.real;
  } else {
    return constant.single;
  }
}

/// Integers as a type whose overflow wraps; floats as they are.
template <class Number>
GPU_FUNCTION auto wrapping(Number x) {
  if constexpr (is_integer<Number>) {
    return static_cast<std::make_unsigned_t<Number>>(x);
  } else {
    return x;
  }
}

template <class Number>
GPU_FUNCTION bool is_nan(Number x) {
  return x != x;
}

template <class Number>
GPU_FUNCTION Number lowest() {
  if constexpr (is_integer<Number>) {
    return INT64_MIN;
  } else {
    return -INFINITY;
  }
}

/// NaN wins in both, and of two equals the first.
template <class Number>
GPU_FUNCTION Number greater_of(Number a, Number b) {
  return a < b || is_nan(b) ? b : a;
}

template <class Number>
GPU_FUNCTION Number lesser_of(Number a, Number b) {
  return b < a || is_nan(b) ? b : a;
}

template <class Number>
GPU_FUNCTION Number clamped(Number x, Number low, Number high) {
  return lesser_of(greater_of(x, low), high);
}

}  // namespace keyrail::gpu
