// The work that a plugin can hand to its vendor's libraries. Each function returns false, having
// queued nothing, if the library is missing or lacks the case; the tiled kernels then serve.
#pragma once

#include <keyrail/tensor.hpp>
#include <keyrail/window.hpp>

#include "device/tiled.hpp"

namespace keyrail::gpu {

class Queue;

/// out = alpha * left * right + beta * addend, for each matrix of a batch. No size is 0.
struct Product {
  DType dtype;
  int64_t batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  /// Contiguous.
  void* out;
  /// Both are packed along their rows or along their columns, and do not overlap themselves.
  Matrices left;
  Matrices right;
  /// No data, or `out` itself, or with a `beta` of 1 one packed row at a multiple of 16 bytes.
  Matrices addend;
  Scalar alpha;
  Scalar beta;
};

/// With no bias. The three tensors are not empty, and all are contiguous or all channels-last.
struct Convolution {
  Tensor out;
  Tensor input;
  Tensor weight;
  Window window;
  bool transposed;
  bool channels_last;
};

namespace libraries {

bool multiply(Queue& queue, const Product& product);
bool convolve(Queue& queue, const Convolution& convolution);

}  // namespace libraries

}  // namespace keyrail::gpu
