// Pooling in two dimensions, with a thread for each result.
#pragma once

#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

struct PoolAxis {
  /// Of the input.
  int64_t size;
  int64_t stride;
  int64_t taps;
  int64_t padding;
  int64_t dilation;
};

struct PoolArgs {
  Array in;
  Array out;
  /// For the maximum: null, or laid out as the result is.
  int64_t* indices;
  /// For the average. A divisor of 0 stands for the size of the window.
  int64_t divisor;
  bool counts_padding;
  PoolAxis rows;
  PoolAxis columns;
  /// Over the result, the input's plane, and the row and the column where the window starts in the
  /// padded plane.
  Walk walk;
};

Kernel<PoolArgs> max_pool_kernel(kr_dtype dtype);
Kernel<PoolArgs> average_pool_kernel(kr_dtype dtype);

}  // namespace keyrail::gpu
