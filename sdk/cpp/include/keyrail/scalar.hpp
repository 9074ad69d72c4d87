#pragma once

#include <keyrail/dtype.hpp>

#include <concepts>
#include <limits>

namespace keyrail {

/// A bool, a 64-bit integer or a double.
class Scalar {
 public:
  Scalar() : Scalar(0) {}

  template <std::integral T>
  Scalar(T number) : raw_{std::same_as<T, bool> ? KR_KIND_BOOL : KR_KIND_INT, 0, {}} {
    raw_.as.integer = static_cast<int64_t>(number);  // NOLINT(bugprone-signed-char-misuse): int8
  }

  template <std::floating_point T>
  Scalar(T number) : raw_{KR_KIND_FLOAT, 0, {}} {
    raw_.as.real = number;
  }

  /// `number` must be a KR_KIND_BOOL, a KR_KIND_INT or a KR_KIND_FLOAT.
  explicit Scalar(const kr_value& number) : raw_(number) {}

  const kr_value& raw() const { return raw_; }
  bool is_bool() const { return raw_.kind == KR_KIND_BOOL; }
  bool is_int() const { return raw_.kind == KR_KIND_INT; }
  bool is_floating() const { return raw_.kind == KR_KIND_FLOAT; }

  /// bool, int64 or float64.
  DType dtype() const {
    if (is_floating()) {
      return DType::float64;
    }
    return is_int() ? DType::int64 : DType::boolean;
  }

  /// Converts as a tensor's cast does: an integer that does not fit wraps.
  template <class T>
  T to() const {
    if constexpr (std::is_class_v<T>) {
      return T(to<float>());
    } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      return static_cast<T>(is_floating() ? truncated() : raw_.as.integer);
    } else {
      return is_floating() ? static_cast<T>(raw_.as.real) : static_cast<T>(raw_.as.integer);
    }
  }

 private:
  // C++ leaves the cast undefined out of range; this gives what x86 does.
  int64_t truncated() const {
    const bool fits = raw_.as.real >= -0x1p63 && raw_.as.real < 0x1p63;
    return fits ? static_cast<int64_t>(raw_.as.real) : std::numeric_limits<int64_t>::min();
  }

  kr_value raw_;
};

void append(std::string& out, std::same_as<Scalar> auto number) {
  if (number.is_floating()) {
    append(out, number.template to<double>());
  } else if (number.is_bool()) {
    append(out, number.template to<bool>());
  } else {
    append(out, number.template to<int64_t>());
  }
}

}  // namespace keyrail
