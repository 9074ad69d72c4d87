// The product and the sum then go into the convolution before them, or into a pointwise program.
#include "arithmetic.hpp"
#include "each_pass.hpp"
#include "views.hpp"

namespace keyrail::model {
namespace {

enum Position : size_t { input, weight, bias, mean, variance, training, eps = 7 };

Replacement split(Editor& editor, const TracedCall& call) {
  if (!is(call, "aten::batch_norm") || number_at(call, training) != 0) {
    return {};
  }
  const TensorId x = tensor_at(call, input);
  const DType dtype = editor.dtype(x);
  for (const size_t position : {weight, bias, mean, variance}) {
    const TensorId id = tensor_at(call, position);
    if (id != no_tensor && (!editor.is_constant(id) || editor.dtype(id) != dtype)) {
      return {};
    }
  }
  const bool follows_convolution = editor.sole_producer(x, "aten::convolution") != nullptr &&
                                   editor.has_kernel("fused::convolution", dtype);
  if (!is_wide_float(dtype) || editor.sizes(x).size() < 2 ||
      !(follows_convolution || editor.has_kernel("fused::pointwise", dtype))) {
    return {};
  }

  const std::vector<Term>& given = call.arguments;
  TensorId scale =
      editor.emit("aten::rsqrt", {editor.emit("aten::add.Tensor", {given[variance], given[eps]})});
  if (!is_none_at(call, weight)) {
    scale = editor.emit("aten::mul.Tensor", {scale, given[weight]});
  }
  const TensorId centre = editor.emit("aten::mul.Tensor", {given[mean], scale});
  const TensorId shift = is_none_at(call, bias)
                             ? editor.emit("aten::neg", {centre})
                             : editor.emit("aten::sub.Tensor", {given[bias], centre});
  Dims by_channel = Dims::filled(editor.sizes(x).length() - 1, 1);
  by_channel[0] = editor.sizes(x)[1];
  const TensorId scaled = editor.emit("aten::mul.Tensor", {x, reshaped(editor, scale, by_channel)});
  return editor.emit("aten::add.Tensor", {scaled, reshaped(editor, shift, by_channel)});
}

}  // namespace

void split_batch_norms(Trace& trace) { rewrite(trace, split); }

}  // namespace keyrail::model
