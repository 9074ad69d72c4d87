#include "nn/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace keyrail::aten {
namespace {

// ---- Weights by distance ----

// Keys's cubic, whose slope at a distance of 1 is `slope`.
double cubic_weight(double distance, double slope) {
  const double beyond = distance - 1;
  if (distance < 1) {
    return beyond * ((slope + 2) * distance * distance - distance - 1);
  }
  return distance < 2 ? slope * beyond * (beyond - 1) * (beyond - 1) : 0;
}

double sinc(double x) {
  const double angle = x * std::numbers::pi;
  return x == 0 ? 1 : std::sin(angle) / angle;
}

int64_t radius_of(Filter filter) {
  if (filter == Filter::wide_lanczos) {
    return 3;
  }
  return filter == Filter::cubic || filter == Filter::wide_cubic ? 2 : 1;
}

double weight_at(Filter filter, double offset) {
  const double distance = std::abs(offset);
  switch (filter) {
    case Filter::cubic:
      return cubic_weight(distance, -0.75);
    case Filter::wide_cubic:
      return cubic_weight(distance, -0.5);
    case Filter::wide_lanczos:
      return distance < 3 ? sinc(distance) * sinc(distance / 3) : 0;
    default:
      return std::max(1 - distance, 0.0);
  }
}

// ---- Taps ----

// How far apart the new elements lie among the old.
template <class Real>
Real step_of(const Resizing& axis) {
  if (axis.align_corners) {
    return axis.new_size > 1 ? Real(axis.size - 1) / Real(axis.new_size - 1) : 0;
  }
  if (axis.factor > 0) {
    return Real(std::min<double>(1 / *axis.factor, INT32_MAX));
  }
  return Real(axis.size) / Real(axis.new_size);
}

// The whole part of `position`, but at most `last`.
int64_t floor_up_to(double position, int64_t last) {
  return static_cast<int64_t>(std::min(std::floor(position), static_cast<double>(last)));
}

Taps nearest_taps(const Resizing& axis, double offset) {
  const double step = step_of<float>(axis);
  Taps taps{1, {}, std::vector<double>(axis.new_size, 1)};
  for (int64_t i = 0; i < axis.new_size; ++i) {
    const auto position = static_cast<float>((static_cast<double>(i) + offset) * step);
    taps.sources.push_back(floor_up_to(position, axis.size - 1));
  }
  return taps;
}

// Taps beyond an edge read the edge.
template <class Real>
Taps narrow_taps(Filter filter, const Resizing& axis) {
  const Real step = step_of<Real>(axis);
  const int64_t radius = radius_of(filter);
  Taps taps{2 * radius, {}, {}};
  for (int64_t i = 0; i < axis.new_size; ++i) {
    Real position =
        axis.align_corners ? step * Real(i) : std::fma(step, Real(i) + Real(0.5), Real(-0.5));
    if (filter == Filter::linear) {
      position = std::max<Real>(position, 0);
    }
    const int64_t below = floor_up_to(position, axis.size - 1);
    const double fraction = std::min<double>(position - Real(below), 1);
    for (int64_t tap = 1 - radius; tap <= radius; ++tap) {
      taps.sources.push_back(std::clamp<int64_t>(below + tap, 0, axis.size - 1));
      taps.weights.push_back(weight_at(filter, static_cast<double>(tap) - fraction));
    }
  }
  return taps;
}

// Taps beyond an edge are left out, and the rest share their weight.
template <class Real>
Taps wide_taps(Filter filter, const Resizing& axis) {
  const Real step = step_of<Real>(axis);
  const Real width = std::max<Real>(step, 1);
  const Real reach = Real(radius_of(filter)) * width;
  Taps taps{floor_up_to(2 * std::ceil(reach) + 1, axis.size), {}, {}};
  for (int64_t i = 0; i < axis.new_size; ++i) {
    const Real center = step * (Real(i) + Real(0.5));
    const int64_t begin = floor_up_to(std::max(center - reach + 0.5, 0.0), axis.size);
    const int64_t end = floor_up_to(center + reach + 0.5, axis.size);
    double total = 0;
    for (int64_t source = begin; source < begin + taps.count; ++source) {
      const double offset = (Real(source) - center + 0.5) / width;
      taps.sources.push_back(source < end ? source : axis.size);
      taps.weights.push_back(source < end ? weight_at(filter, offset) : 0);
      total += taps.weights.back();
    }
    for (auto weight = taps.weights.end() - taps.count; weight != taps.weights.end(); ++weight) {
      *weight /= total != 0 ? total : 1;
    }
  }
  return taps;
}

}  // namespace

Taps taps_of(Filter filter, const Resizing& axis, DType precision) {
  const bool is_single = precision == DType::float32;
  switch (filter) {
    case Filter::nearest:
      return nearest_taps(axis, 0);
    case Filter::nearest_exact:
      return nearest_taps(axis, 0.5);
    case Filter::linear:
    case Filter::cubic:
      return is_single ? narrow_taps<float>(filter, axis) : narrow_taps<double>(filter, axis);
    default:
      return is_single ? wide_taps<float>(filter, axis) : wide_taps<double>(filter, axis);
  }
}

int64_t to_fixed_point(Taps& taps) {
  // The taps of one position that read one element are rounded as one.
  double largest = 0;
  for (size_t i = 0; i < taps.weights.size(); ++i) {
    if (i % taps.count != 0 && taps.sources[i] == taps.sources[i - 1]) {
      taps.weights[i] += std::exchange(taps.weights[i - 1], 0);
    }
    largest = std::max(largest, taps.weights[i]);
  }
  // Up to 22 bits, which leave room in an int32 for a pixel's 8 and for overshoot.
  double one = 1;
  while (one < 0x1p22 && std::round(largest * 2 * one) <= INT16_MAX) {
    one *= 2;
  }
  for (double& weight : taps.weights) {
    weight = std::round(weight * one);
  }
  return static_cast<int64_t>(one);
}

}  // namespace keyrail::aten
