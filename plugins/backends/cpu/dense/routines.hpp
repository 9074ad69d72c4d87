// The inner loops of the dense kernels, compiled for each vector instruction set.
#pragma once

#include <span>

#include "dense/activation.hpp"
#include "dense/product.hpp"

namespace keyrail::cpu {

/// The taps of a pooling window that lie inside the image.
template <class T>
struct Taps {
  /// In the window's first channel.
  Matrices<const T> values;
  int64_t rows;
  int64_t columns;
};

struct DenseRoutines {
  /// These two take adjacent channels. `winners`, if not null, receives the number
  /// of each channel's largest tap, counted row by row.
  void (*maximum_of_taps)(float* out, int32_t* winners, const Taps<float>& taps, int64_t channels);
  void (*average_of_taps)(float* out, const Taps<float>& taps, int64_t channels, float divisor);
};

}  // namespace keyrail::cpu
