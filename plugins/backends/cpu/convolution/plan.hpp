// How one float32 convolution is computed: by which algorithm, and in what pieces.
#pragma once

#include "convolution/routines.hpp"

namespace keyrail::cpu {

enum class Algorithm {
  /// Needs no working memory.
  direct,
  /// See Note [Winograd].
  winograd,
};

/// Winograd's, if it applies and is clearly the quicker. It needs an input with adjacent channels.
Algorithm quickest_algorithm(const Layer& layer);

/// Whether the layer would be much slower, or impossible, without first copying its input to have
/// adjacent channels.
bool wants_channels_last(const Layer& layer, Algorithm algorithm);

/// It holds no tensor, and may run on several threads at once.
class ConvolutionPlan {
 public:
  ConvolutionPlan(const Layer& layer, Algorithm algorithm);

  const Layer& layer() const { return layer_; }
  const Panels& panels() const { return panels_; }

  /// Fills `panels().packed_size()` floats from a contiguous weight.
  void pack(const Call& call, float* packed, const float* weight) const;
  void run(const Call& call, const LayerData& data) const;

 private:
  void run_direct(const Call& call, const LayerData& data) const;
  void run_winograd(const Call& call, const LayerData& data) const;

  const ConvolutionRoutines& routines_;
  Layer layer_;
  Algorithm algorithm_;
  Panels panels_;
  std::vector<Region> regions_;
  // In pixels, or in Winograd's tiles.
  int64_t block_size_;
  int64_t blocks_;
  // The pieces, each a block by a panel, that repay a thread.
  int64_t grain_;
};

}  // namespace keyrail::cpu
