// Host tensors of seeded random values, in the layouts that take a kernel down different paths.
#pragma once

#include <array>

#include "support/checks.hpp"

enum class Layout {
  contiguous,
  /// Contiguous, one element past an aligned address.
  shifted,
  /// The rows are 16 elements longer than the last size.
  padded,
  /// With the order of the strides reversed.
  transposed,
  /// Every other element.
  stepped,
  /// With dimension 1 innermost.
  channels_last,
};

inline constexpr std::array layouts = {Layout::contiguous, Layout::shifted, Layout::padded,
                                       Layout::transposed, Layout::stepped};
inline constexpr std::array floats = {kr::DType::float32, kr::DType::float64, kr::DType::float16,
                                      kr::DType::bfloat16};
inline constexpr std::array numbers = {kr::DType::float32,  kr::DType::float64, kr::DType::float16,
                                       kr::DType::bfloat16, kr::DType::uint8,   kr::DType::int8,
                                       kr::DType::int16,    kr::DType::int32,   kr::DType::int64};

/// Uniform from `low` up to `high`, and rounded down unless the dtype is floating.
kr::Tensor uniform(kr::IntList sizes, kr::DType dtype, double low, double high,
                   Layout layout = Layout::contiguous);

/// Floats from -2 to 2, integers from -100 to 100, or bools.
kr::Tensor sample(kr::IntList sizes, kr::DType dtype, Layout layout = Layout::contiguous);

/// Zeros, ones, halves, limits, infinities and NaN, as far as the dtype has them: 16 values.
kr::Tensor special_values(kr::DType dtype);

/// Elements of `special_values`, drawn at random.
kr::Tensor special_sample(kr::IntList sizes, kr::DType dtype);
