// Each linear layer and convolution becomes its fused operator, which then takes in the calls that
// follow it, one at a time and in the order of its formula: scale, bias, residual, activation.
#include "arithmetic.hpp"
#include "each_pass.hpp"
#include "views.hpp"

namespace keyrail::model {
namespace {

/// Where a fused operator has each argument, and which dimension holds its channels.
struct Layer {
  const char* op;
  std::optional<size_t> scale;
  size_t bias;
  size_t residual;
  size_t activation;
  int64_t channels;
};

constexpr Layer linear{"fused::linear", std::nullopt, 2, 3, 4, -1};
constexpr Layer convolution{"fused::convolution", 2, 3, 4, 9, 1};

TensorId fuse_linear(Editor& editor, const TracedCall& call) {
  const std::vector<Term>& given = call.arguments;
  const TensorId weight = tensor_at(call, 1);
  const TensorId bias = tensor_at(call, 2);
  if (editor.sizes(weight).size() != 2 || (bias != no_tensor && editor.sizes(bias).size() != 1) ||
      !editor.has_kernel(linear.op, editor.dtype(weight))) {
    return no_tensor;
  }
  return editor.emit(linear.op, {given[0], weight, bias, no_tensor, "none"});
}

// The input before any zeros were added equally to both sides, which `padding` then adds.
TensorId before_padding(const Editor& editor, TensorId input, Dims& padding) {
  const TracedCall* pad = editor.producer(input, "aten::constant_pad_nd");
  if (pad == nullptr || number_at(*pad, 2) != 0 || editor.shape(tensor_at(*pad, 0)).numel() == 0) {
    return input;
  }
  const std::vector<int64_t> amounts = ints_at(*pad, 1);
  Dims wider = padding;
  for (size_t i = 0; i < amounts.size(); i += 2) {
    if (amounts[i] != amounts[i + 1] || amounts[i] < 0 ||
        (i / 2 >= wider.size() && amounts[i] > 0)) {
      return input;
    }
    if (amounts[i] > 0) {
      wider[wider.size() - 1 - i / 2] += amounts[i];
    }
  }
  padding = wider;
  return before_copies(editor, tensor_at(*pad, 0));
}

TensorId fuse_convolution(Editor& editor, const TracedCall& call) {
  const std::vector<Term>& given = call.arguments;
  const TensorId weight = tensor_at(call, 1);
  const int64_t rank = editor.sizes(weight).length() - 2;
  if (number_at(call, 6) != 0 || rank > 2 ||
      !editor.has_kernel(convolution.op, editor.dtype(weight))) {
    return no_tensor;
  }
  const auto spread = [&](size_t position) {
    const std::vector<int64_t> list = ints_at(call, position);
    return list.size() == 1 ? Dims::filled(rank, list[0]) : Dims(list);
  };
  Dims padding = spread(4);
  const TensorId input = before_padding(editor, before_copies(editor, tensor_at(call, 0)), padding);
  return editor.emit(convolution.op, {input, weight, no_tensor, given[2], no_tensor, spread(3),
                                      padding, spread(5), given[8], "none"});
}

// The fused call that made `id`, if nothing else uses that and it has no activation yet.
const TracedCall* open_call(const Editor& editor, const Layer& layer, TensorId id) {
  const TracedCall* call = editor.sole_producer(id, layer.op);
  return call != nullptr && string_at(*call, layer.activation) == "none" ? call : nullptr;
}

// `operand` as a vector, if beside `result` it has one element for each channel.
TensorId by_channel(Editor& editor, const Layer& layer, TensorId operand, TensorId result) {
  const Tensor own = editor.shape(operand);
  const Tensor whole = editor.shape(result);
  const int64_t count = whole.size(layer.channels);
  const int64_t from_end = wrap_dim(layer.channels, whole.dim()) - whole.dim();
  const bool fits = editor.is_constant(operand) && own.dtype() == whole.dtype() &&
                    own.dim() >= -from_end && own.numel() == count && own.size(from_end) == count;
  return fits ? reshaped(editor, operand, {count}) : no_tensor;
}

TensorId with_scale(Editor& editor, TensorId id, TensorId operand) {
  const TracedCall* call = open_call(editor, convolution, id);
  const TensorId factor = call != nullptr && is_none_at(*call, convolution.residual)
                              ? by_channel(editor, convolution, operand, id)
                              : no_tensor;
  if (factor == no_tensor) {
    return no_tensor;
  }
  const auto times = [&](size_t position, TensorId if_none) {
    const TensorId old = tensor_at(*call, position);
    return old != no_tensor ? editor.emit("aten::mul.Tensor", {old, factor}) : if_none;
  };
  return editor.emit_changed(*call, {{*convolution.scale, times(*convolution.scale, factor)},
                                     {convolution.bias, times(convolution.bias, no_tensor)}});
}

TensorId with_term(Editor& editor, const Layer& layer, TensorId id, TensorId operand) {
  const TracedCall* call = open_call(editor, layer, id);
  if (call == nullptr) {
    return no_tensor;
  }
  if (const TensorId term = by_channel(editor, layer, operand, id); term != no_tensor) {
    const TensorId old = tensor_at(*call, layer.bias);
    const TensorId bias = old != no_tensor ? editor.emit("aten::add.Tensor", {old, term}) : term;
    return editor.emit_changed(*call, {{layer.bias, bias}});
  }
  const Tensor result = editor.shape(id);
  const Tensor term = editor.shape(operand);
  if (!is_none_at(*call, layer.residual) || term.dtype() != result.dtype() ||
      term.numel() != result.numel()) {
    return no_tensor;
  }
  // If either is broadcast the sum has other sizes, and the editor refuses this.
  return editor.emit_changed(*call, {{layer.residual, reshaped(editor, operand, result.sizes())}});
}

// Empty if no fused operator has it.
std::string_view activation_of(const TracedCall& call) {
  const auto has_numbers = [&](std::initializer_list<double> numbers) {
    size_t position = 0;
    return std::ranges::all_of(numbers, [&](double n) { return number_at(call, ++position) == n; });
  };
  if (is_any(call, {"aten::relu", "aten::hardswish", "aten::hardsigmoid", "aten::sigmoid",
                    "aten::tanh", "aten::silu"}) ||
      (is(call, "aten::elu") && has_numbers({1, 1, 1}))) {
    return call.op.name().substr(std::string_view("aten::").size());
  }
  if (is(call, "aten::gelu")) {
    return string_at(call, 1) == "tanh" ? "gelu_tanh" : "gelu";
  }
  if (is(call, "aten::hardtanh") && has_numbers({0, std::numeric_limits<double>::infinity()})) {
    return "relu";
  }
  return is(call, "aten::hardtanh") && has_numbers({0, 6}) ? "relu6" : "";
}

TensorId extend(Editor& editor, const Layer& layer, const TracedCall& call) {
  if (is_plain_sum(call)) {
    return either_way(
        call, [&](TensorId id, TensorId term) { return with_term(editor, layer, id, term); });
  }
  const TracedCall* open = open_call(editor, layer, tensor_at(call, 0));
  const std::string_view activation = open != nullptr ? activation_of(call) : "";
  return activation.empty() ? no_tensor
                            : editor.emit_changed(*open, {{layer.activation, activation}});
}

Replacement fuse(Editor& editor, const TracedCall& call) {
  if (editor.is_constant(result_of(call))) {
    return {};
  }
  if (is(call, "aten::linear")) {
    return fuse_linear(editor, call);
  }
  if (is(call, "aten::convolution")) {
    return fuse_convolution(editor, call);
  }
  if (is(call, "aten::mul.Tensor")) {
    return either_way(call,
                      [&](TensorId id, TensorId factor) { return with_scale(editor, id, factor); });
  }
  if (!call.op.is(KR_OP_POINTWISE)) {
    return {};
  }
  const TensorId found = extend(editor, linear, call);
  return found != no_tensor ? found : extend(editor, convolution, call);
}

}  // namespace

void fuse_layers(Trace& trace) { rewrite(trace, fuse); }

}  // namespace keyrail::model
