// The inner loops of the dense kernels, compiled for each vector instruction set.
#pragma once

#include <span>

#include "dense/activation.hpp"
#include "dense/product.hpp"

namespace keyrail::cpu {

/// The most rows that one pass over a panel serves.
inline constexpr int64_t tile_rows = 6;

/// The taps of a pooling window that lie inside the image.
template <class T>
struct Taps {
  /// In the window's first channel.
  Matrices<const T> values;
  int64_t rows;
  int64_t columns;
};

struct DenseRoutines {
  /// Floats in a vector.
  int64_t lanes;
  /// See Note [Panels].
  int64_t panel_width;

  /// One batch, at most a panel wide. The right side has a column stride of 1, and is readable up
  /// to the end of its last vector. `upcoming` is fetched into the cache meanwhile.
  void (*multiply_by_panel)(const MatrixProduct<float>& product, std::span<const float> upcoming);
  /// One batch, as dot products: the left's column stride and the right's row stride are 1.
  void (*multiply_by_columns)(const MatrixProduct<float>& product);
  /// Copies columns of any strides into a panel.
  void (*gather_panel)(float* panel, Matrices<const float> source, int64_t depth, int64_t columns);

  /// These two take adjacent channels. `winners`, if not null, receives the number
  /// of each channel's largest tap, counted row by row.
  void (*maximum_of_taps)(float* out, int32_t* winners, const Taps<float>& taps, int64_t channels);
  void (*average_of_taps)(float* out, const Taps<float>& taps, int64_t channels, float divisor);
};

}  // namespace keyrail::cpu
