#include "convolution/prepared.hpp"

#include <keyrail/fused.hpp>

#include "copy.hpp"

namespace keyrail::cpu {
namespace {

using fused::channels_last_strides;

bool is_strided_like(const Tensor& tensor, const Tensor& other) {
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    if (tensor.size(d) > 1 && tensor.stride(d) != other.stride(d)) {
      return false;
    }
  }
  return true;
}

const float* elements_of(const Tensor& tensor) { return tensor ? tensor.data<float>() : nullptr; }

// The format of Note [Filter panels].
struct FilterPanels {
  int64_t groups;
  bool operator==(const FilterPanels&) const = default;
};

}  // namespace

struct PreparedConvolution::Choice {
  Choice(const ConvolutionOperands& operands, const ConvolutionOptions& options) {
    const Tensor& input = operands.input;
    const bool is_plane = input.dim() == 4;
    layer = {.input = Images::of(input.sizes(), input.strides()),
             .out = Images::of(operands.out.sizes(), operands.out.strides()),
             .down = is_plane ? options.window[0] : WindowAxis(),
             .across = options.window[is_plane ? 1 : 0],
             .groups = options.groups,
             .activation = options.activation};
    algorithm = options.allows_winograd ? quickest_algorithm(layer) : Algorithm::direct;
    copies_input = input.dtype() != DType::float32 || wants_channels_last(layer, algorithm);
    if (copies_input) {
      layer.input = Images::of(input.sizes(), channels_last_strides(input.sizes()));
    }
  }

  Layer layer;
  Algorithm algorithm;
  bool copies_input;
};

PreparedConvolution::PreparedConvolution(const Call& call, const ConvolutionOperands& operands,
                                         const ConvolutionOptions& options)
    : PreparedConvolution(call, operands.weight, Choice(operands, options)) {}

PreparedConvolution::PreparedConvolution(const Call& call, const Tensor& weight,
                                         const Choice& choice)
    : plan_(choice.layer, choice.algorithm), copies_input_(choice.copies_input) {
  if (weight.is_constant()) {
    weight_ = PackedWeights<FilterPanels>::find(weight, {plan_.panels().groups()},
                                                [&] { return pack(call, weight); });
  }
}

bool PreparedConvolution::is_real_time(const ConvolutionOperands& operands,
                                       const ConvolutionOptions& options) {
  const auto is_plain = [](const Tensor& values) { return !values || values.is_contiguous(); };
  const Choice choice(operands, options);
  return choice.algorithm == Algorithm::direct && !choice.copies_input &&
         operands.weight.is_constant() && is_plain(operands.scale) && is_plain(operands.bias);
}

PackedWeight PreparedConvolution::pack(const Call& call, const Tensor& weight) const {
  const Tensor filters = as_contiguous(call, weight, DType::float32);
  auto packed = std::make_shared<PackedCopy>(weight, plan_.panels().packed_size());
  plan_.pack(call, packed->data(), filters.data<float>());
  return packed;
}

void PreparedConvolution::run(const Call& call, const ConvolutionOperands& operands) const {
  const Tensor& out = operands.out;
  LayerData data{.out = out.data<float>(), .residual = elements_of(operands.residual)};

  const Tensor copied_input = copies_input_ ? empty_channels_last(operands.input) : Tensor();
  if (copied_input) {
    copy_into(call, copied_input, operands.input);
  }
  data.input = elements_of(copied_input ? copied_input : operands.input);

  const PackedWeight passing_weight = weight_ ? nullptr : pack(call, operands.weight);
  data.weight = (weight_ ? weight_ : passing_weight)->data();

  const Tensor scale = as_contiguous(call, operands.scale, DType::float32);
  const Tensor bias = as_contiguous(call, operands.bias, DType::float32);
  data.scale = elements_of(scale);
  data.bias = elements_of(bias);

  if (operands.residual && !is_strided_like(operands.residual, out)) {
    copy_into(call, out, operands.residual);
    data.residual = data.out;
  }
  plan_.run(call, data);
}

Tensor empty_channels_last(const Tensor& like) {
  return Tensor::empty(like.sizes(), channels_last_strides(like.sizes()), DType::float32,
                       like.device());
}

}  // namespace keyrail::cpu
