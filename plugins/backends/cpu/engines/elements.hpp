// Arithmetic on single elements of any dtype, for the plain loops.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace keyrail::cpu {

/// How loops read and write a T. As bytes, bools are vectorised, and any value is safe to load.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

/// Integers as a type whose overflow wraps; floats as they are. Converted back to bool, a sum of
/// these is `or` and a product is `and`.
template <class T>
constexpr auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(x);
  } else {
    return x;
  }
}

template <class T>
constexpr bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

inline constexpr auto plus = [](auto a, auto b) { return wrapping(a) + wrapping(b); };
inline constexpr auto times = [](auto a, auto b) { return wrapping(a) * wrapping(b); };
/// NaN wins in both, and of two equals the first.
inline constexpr auto greater_of = [](auto a, auto b) { return a < b || is_nan(b) ? b : a; };
inline constexpr auto lesser_of = [](auto a, auto b) { return b < a || is_nan(b) ? b : a; };

}  // namespace keyrail::cpu
