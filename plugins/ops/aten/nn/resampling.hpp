// Which elements along one dimension make up each element of a resized one, and in what shares.
#pragma once

#include <keyrail/dtype.hpp>

#include <optional>
#include <vector>

namespace keyrail::aten {

/// The last three widen when they shrink an image, which is antialiasing.
enum class Filter { nearest, nearest_exact, linear, cubic, wide_linear, wide_cubic, wide_lanczos };

struct Resizing {
  int64_t size;
  int64_t new_size;
  /// What the caller scaled `size` by, before rounding down.
  std::optional<double> factor;
  bool align_corners = false;
};

/// Two tables of [new_size, count].
struct Taps {
  int64_t count = 0;
  /// A tap that a position does not use has the source `size` and the weight 0.
  std::vector<int64_t> sources;
  std::vector<double> weights;
};

/// Positions are rounded as `precision`, float32 or float64, rounds them.
Taps taps_of(Filter filter, const Resizing& axis, DType precision);

/// Makes the weights 16-bit integers, as they are for uint8 images, and returns the integer that
/// stands for 1.
int64_t to_fixed_point(Taps& taps);

}  // namespace keyrail::aten
