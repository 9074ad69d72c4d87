// Attention in one launch, for short sequences. A warp takes each query, and no scores are stored.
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

  /// Contiguous.
  Array out;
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
Kernel<AttentionArgs> attention_kernel();

}  // namespace keyrail::gpu
