// The inner loops of convolution and pooling, compiled for each vector instruction set.
#pragma once

#include "convolution/panels.hpp"
#include "convolution/regions.hpp"

namespace keyrail::cpu {

/// Some of a layer's tiles of 4×4 pixels, and where to work on them. See Note [Winograd].
struct WinogradBlock {
  static constexpr int64_t side = 4;
  /// In a transformed tile or filter.
  static constexpr int64_t points = 36;
  /// Those of a filter that are kept at a time: two rows.
  static constexpr int64_t live_points = 12;
  /// The input channels that are multiplied at a time.
  static constexpr int64_t slice = 32;
  /// Keeps the matrices of different points out of one another's cache sets.
  static constexpr int64_t gap = 16;

  int64_t first_tile;
  int64_t tiles;
  /// [slice of channels][point][tile][channel in the slice]
  float* inputs = nullptr;
  /// [point][tile][filter in the panel]
  float* sums = nullptr;
  /// [live point][channel in the slice][filter in the panel]
  float* filters = nullptr;

  int64_t input_point_stride() const { return tiles * slice + gap; }
  int64_t sum_point_stride(int64_t width) const { return tiles * width + gap; }
  static constexpr int64_t filter_point_stride(int64_t width) { return slice * width + gap; }
};

/// The taps of a pooling window that lie inside the image.
template <class T>
struct Taps {
  /// In the window's first channel.
  Matrices<const T> values;
  int64_t rows;
  int64_t columns;
};

struct ConvolutionRoutines {
  /// Floats in a vector.
  int64_t lanes;
  int64_t panel_width;

  /// `weight` is contiguous, and has the layer's sizes.
  void (*pack_panel)(float* packed, const float* weight, const Layer& layer, const Panel& panel);

  /// Each gives one panel's channels of some pixels. A depthwise input has adjacent channels.
  void (*convolve)(const Layer& layer, const LayerData& data, const PixelBlock& block,
                   const Panel& panel);
  void (*convolve_depthwise)(const Layer& layer, const LayerData& data, const PixelBlock& block,
                             const Panel& panel);

  /// The input has adjacent channels.
  void (*transform_inputs)(const Layer& layer, const float* input, const WinogradBlock& block);
  void (*convolve_transformed)(const Layer& layer, const LayerData& data,
                               const WinogradBlock& block, const Panel& panel);

  /// These three take adjacent channels. A maximum ignores `divisor`.
  void (*pool_maximum)(float* out, const float* input, int64_t channels, const Strip& strip,
                       float divisor);
  void (*pool_average)(float* out, const float* input, int64_t channels, const Strip& strip,
                       float divisor);
  /// `winners` receives the number of each channel's largest tap, counted row by row.
  void (*maximum_of_taps)(float* out, int32_t* winners, const Taps<float>& taps, int64_t channels);
};

/// For the instruction set of `routines()`.
const ConvolutionRoutines& convolution_routines();

}  // namespace keyrail::cpu
