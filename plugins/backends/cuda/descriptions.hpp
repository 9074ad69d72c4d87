// Our problems in the terms of cuBLASLt and cuDNN. These are plain functions, so that they can be
// tested with no GPU; what they return is also the key of a cached plan.
#pragma once

#include <array>
#include <compare>
#include <optional>

#include "platform/libraries.hpp"

namespace keyrail::cuda {

/// A batch of matrices stored by columns: element (r, c) of the bth is at
/// `b * batch_stride + c * leading + r`.
struct Stored {
  int64_t rows;
  int64_t columns;
  int64_t leading;
  int64_t batch_stride;
  /// Whether the product takes its transpose.
  bool transposed;
  /// In bytes, of every matrix of the batch.
  uint32_t alignment;

  auto operator<=>(const Stored&) const = default;
};

/// D = alpha * op(A) * op(B) + beta * D + bias, with a bias for each row of D. Read by columns, our
/// result is its own transpose, so A is the product's right operand and B its left one.
struct Gemm {
  DType dtype;
  int64_t batch;
  Stored a;
  Stored b;
  Stored d;
  bool has_bias;

  auto operator<=>(const Gemm&) const = default;
};

Gemm gemm_of(const gpu::Product& product);

/// cuDNN takes 2 or 3 spatial dimensions, and tensors in the order [batch or outputs, channels,
/// ...] whatever their layout.
struct CudnnTensor {
  std::array<int64_t, 5> sizes;
  std::array<int64_t, 5> strides;
  int64_t alignment;

  auto operator<=>(const CudnnTensor&) const = default;
};

/// y = x * w. A transposed convolution is the `backward` one, which computes x from y. The number
/// of groups follows from the channels of x and w.
struct CudnnConvolution {
  DType dtype;
  int64_t spatial_rank;
  bool backward;
  CudnnTensor x;
  CudnnTensor w;
  CudnnTensor y;
  std::array<int64_t, 3> strides;
  std::array<int64_t, 3> paddings;
  std::array<int64_t, 3> dilations;

  auto operator<=>(const CudnnConvolution&) const = default;
};

/// None for a transposed convolution that is not the backward of any other.
std::optional<CudnnConvolution> cudnn_convolution_of(const gpu::Convolution& convolution);

}  // namespace keyrail::cuda
