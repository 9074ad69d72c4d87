// Compares the device's results with the cpu plugin's.
#pragma once

#include <keyrail/value.hpp>

#include "device.hpp"
#include "samples.hpp"

inline constexpr std::nullopt_t none = std::nullopt;

/// What a floating result is held to. Integers and NaNs must always be the same.
enum class Within {
  /// Zeros must also have the same sign.
  nothing,
  /// A few roundings of each element.
  rounding,
  /// A few roundings of the largest element, since the order of a sum differs.
  summation,
};

/// Empty if they agree. `actual` may be on any device.
std::string difference(const kr::Tensor& actual, const kr::Tensor& expected, Within limit);

/// Calls "aten::`op`" on the cpu and on the device, with the fallback forbidden. Each gets its own
/// copy of every tensor's whole storage, and those that the operator writes are compared too.
/// To save time, an emulated device gets tensors of over 8,000 elements only in float32.
void agree(Within limit, const std::string& op, const std::vector<kr::Value>& args);
