// The convolutions that have no vector kernel: transposed ones, and those of float64 or int64.
#pragma once

#include <keyrail/call.hpp>
#include <keyrail/window.hpp>

namespace keyrail::cpu {

struct Convolution {
  Tensor input;
  Tensor weight;
  /// May be None.
  Tensor bias;
  Window window;
  int64_t groups;
  bool is_transposed;
};

/// Lays each window out as a column of a matrix, and multiplies. Every tensor is contiguous, and
/// all are float32 or all float64.
void convolve_by_columns(const Call& call, const Tensor& result, const Convolution& convolution);

}  // namespace keyrail::cpu
