// A float32 convolution in two dimensions, as plain numbers and pointers. One in a single dimension
// has images of one row.
#pragma once

#include <keyrail/window.hpp>

#include "dense/product.hpp"

namespace keyrail::cpu {

/// A number for each dimension of a batch of images: its size, or its stride in elements.
struct ImageDims {
  int64_t image;
  int64_t channel;
  int64_t y;
  int64_t x;
};

struct Images {
  /// From a tensor's, which has three or four.
  static Images of(IntList sizes, IntList strides) {
    const bool has_rows = sizes.size() == 4;
    return {{sizes[0], sizes[1], has_rows ? sizes[2] : 1, sizes.back()},
            {strides[0], strides[1], has_rows ? strides[2] : 0, strides.back()}};
  }

  ImageDims sizes;
  ImageDims strides;

  int64_t pixels() const { return sizes.image * sizes.y * sizes.x; }
  int64_t offset(int64_t image, int64_t y, int64_t x) const {
    return image * strides.image + y * strides.y + x * strides.x;
  }
  bool has_adjacent_channels() const { return strides.channel == 1 || sizes.channel == 1; }
};

struct Layer {
  Images input;
  /// Its channels are adjacent.
  Images out;
  WindowAxis down;
  WindowAxis across;
  int64_t groups;
  Activation activation;

  int64_t taps() const { return down.kernel * across.kernel; }
  int64_t inputs_per_group() const { return input.sizes.channel / groups; }
  /// The products that add up to one element of the result.
  int64_t depth() const { return taps() * inputs_per_group(); }
  /// Whether each channel of the result comes from that channel of the input alone.
  bool is_depthwise() const {
    return groups > 1 && groups == input.sizes.channel && groups == out.sizes.channel;
  }
};

/// out = activation(convolution(input, weight) * scale + bias + residual). Those three may be null.
struct LayerData {
  float* out = nullptr;
  const float* input = nullptr;
  /// See Note [Filter panels].
  const float* weight = nullptr;
  const float* scale = nullptr;
  const float* bias = nullptr;
  /// Strided like `out`, and may be `out`.
  const float* residual = nullptr;
};

}  // namespace keyrail::cpu
