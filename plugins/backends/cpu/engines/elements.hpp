// Arithmetic on single elements of any dtype, for the plain loops.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace keyrail::cpu {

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
bool is_nan(T x) {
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
