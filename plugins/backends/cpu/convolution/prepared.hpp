// A float32 convolution of tensors, worked out once for their sizes and strides.
#pragma once

#include <keyrail/call.hpp>

#include "convolution/plan.hpp"
#include "dense/packed_weights.hpp"

namespace keyrail::cpu {

/// Of one or two dimensions. `out` has adjacent channels, is not empty, and is float32, as are
/// `scale`, `bias` and `residual`, which may be None. The other two may be 16-bit floats.
struct ConvolutionOperands {
  const Tensor& out;
  const Tensor& input;
  const Tensor& weight;
  const Tensor& scale;
  const Tensor& bias;
  const Tensor& residual;
};

struct ConvolutionOptions {
  std::array<WindowAxis, 2> window;
  int64_t groups;
  Activation activation = Activation::none;
  /// Winograd's algorithm rounds differently, and spreads a NaN or an infinity over its tile.
  bool allows_winograd = false;
};

class PreparedConvolution {
 public:
  /// Packs the weight, if it is constant.
  PreparedConvolution(const Call& call, const ConvolutionOperands& operands,
                      const ConvolutionOptions& options);

  /// Whether `run` would need no working memory.
  static bool is_real_time(const ConvolutionOperands& operands, const ConvolutionOptions& options);

  void run(const Call& call, const ConvolutionOperands& operands) const;

 private:
  struct Choice;
  PreparedConvolution(const Call& call, const Tensor& weight, const Choice& choice);
  PackedWeight pack(const Call& call, const Tensor& weight) const;

  ConvolutionPlan plan_;
  bool copies_input_;
  PackedWeight weight_;
};

/// A float32 tensor with those sizes, on that device, whose channels are innermost.
Tensor empty_channels_last(const Tensor& like);

}  // namespace keyrail::cpu
