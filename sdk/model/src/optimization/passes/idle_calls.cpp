#include "each_pass.hpp"
#include "evaluation.hpp"
#include "geometry.hpp"

namespace keyrail::model {
namespace {

// Whether it gives the elements of its first argument, in whatever memory.
bool is_copy(const TracedCall& call) {
  if (is(call, "aten::constant_pad_nd")) {
    return std::ranges::all_of(ints_at(call, 1), [](int64_t amount) { return amount == 0; });
  }
  return drops_nothing(call) ||
         is_any(call, {"aten::clone", "aten::contiguous", "aten::_to_copy", "aten::to.dtype",
                       "aten::to.dtype_layout", "aten::to.device", "aten::lift_fresh_copy",
                       "aten::alias_copy", "aten::detach_copy", "aten::repeat"});
}

// A copy that changes the layout may be there to save time, but kernels pack constants anyway.
bool is_needless_copy(const Editor& editor, const TracedCall& call, TensorId source) {
  const Tensor from = editor.shape(source);
  const Tensor to = editor.shape(result_of(call));
  return is_copy(call) && has_same_type(from, to) &&
         (from.strides() == to.strides() || (from.is_contiguous() && to.is_contiguous()) ||
          (editor.is_constant(source) && from.dim() == 2));
}

// x + 0, x - 0, x * 1 and x / 1. A weight is not read for this, so that it stays in its file.
TensorId without_neutral_operand(const Editor& editor, const TracedCall& call) {
  const bool is_sum = is_any(call, {"aten::add.Tensor", "aten::sub.Tensor"});
  if (!is_sum && !is_any(call, {"aten::mul.Tensor", "aten::div.Tensor"})) {
    return no_tensor;
  }
  const TensorId x = tensor_at(call, 0);
  const TensorId other = tensor_at(call, 1);
  if (x == no_tensor || editor.is_constant(x) ||
      !has_same_type(editor.shape(x), editor.shape(result_of(call))) ||
      (other != no_tensor && (!is_sum || editor.trace().tensors[other].weight))) {
    return no_tensor;
  }
  return uniform_value(editor, call, 1) == (is_sum ? 0 : 1) ? x : no_tensor;
}

TensorId without_empty_parts(Editor& editor, const TracedCall& call) {
  const std::vector<TensorId>& given = call.arguments[0].tensors;
  std::vector<TensorId> parts = given;
  std::erase_if(parts, [&](TensorId id) { return editor.shape(id).numel() == 0; });
  if (parts.size() == 1) {
    return parts[0];
  }
  return parts.empty() || parts == given ? no_tensor
                                         : editor.emit_changed(call, {{0, Term::list(parts)}});
}

Replacement remove(Editor& editor, const TracedCall& call) {
  if (is(call, "aten::cat")) {
    return without_empty_parts(editor, call);
  }
  const TensorId source = call.arguments.empty() ? no_tensor : tensor_at(call, 0);
  if (source == no_tensor || result_of(call) == no_tensor) {
    return {};
  }
  if (coincide(editor.shape(source), editor.shape(result_of(call))) ||
      is_needless_copy(editor, call, source)) {
    return source;
  }
  return without_neutral_operand(editor, call);
}

}  // namespace

void remove_idle_calls(Trace& trace) { rewrite(trace, remove); }

}  // namespace keyrail::model
