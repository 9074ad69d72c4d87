// Softmax and the norms.
#pragma once

#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

/// For kernels that give a team of threads to each line of a contiguous tensor.
struct LineArgs {
  static constexpr int max_team = 1024;
  /// How many vectors a thread keeps in registers. It reads any others again in each pass.
  static constexpr int held = 4;

  Array in;
  Array out;
  int64_t lines;
  /// In vectors.
  int64_t length;
  /// Between the elements of a line. Vectors need 1.
  int64_t stride;
  int team;

  /// For softmax.
  bool logarithm;

  /// For the norms, where any array may have no data. One with no `means` does not centre.
  Array weight;
  Array bias;
  Array means;
  Array inverse_deviations;
  Constant epsilon;
};

Variants<LineArgs> softmax_kernels(kr_dtype dtype);
Variants<LineArgs> norm_kernels(kr_dtype dtype);

struct BatchNormArgs {
  Array in;
  Array out;
  /// Contiguous. The first two may have no data.
  Array weight;
  Array bias;
  Array mean;
  Array variance;
  Constant epsilon;
  /// Whether the elements of a vector are of one channel, rather than of neighbouring ones.
  bool one_channel;
  /// Over the result, the input and the channel.
  Walk walk;
};

Variants<BatchNormArgs> batch_norm_kernels(kr_dtype dtype);

}  // namespace keyrail::gpu
