// Attention in one launch, which stores no scores.
#pragma once

#include "device/kernel.hpp"

namespace keyrail::gpu {

/// As [batch, heads, rows, columns].
struct Heads {
  Array array;
  int64_t strides[4];
};

struct AttentionArgs {
  static constexpr int max_features = 128;

  /// Its last stride is 1.
  Heads out;
  Heads query;
  Heads key;
  Heads value;
  /// May have no data.
  Heads mask;
  int heads;
  /// How many heads of the query share one of the key.
  int group;
  int queries;
  int keys;
  int features;
  int value_features;
  float scale;
  bool causal;
};

/// For the dtypes that are computed in float32. Each head of each batch has its own blocks.
/// A warp takes one query, or a vector of them.
Variants<AttentionArgs> attention_kernels();

}  // namespace keyrail::gpu
