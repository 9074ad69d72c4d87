#include "arithmetic.hpp"
#include "each_pass.hpp"
#include "masks.hpp"
#include "views.hpp"

namespace keyrail::model {
namespace {

enum Position : size_t { query, key, value, mask, is_causal = 5, enable_gqa = 7 };

using ReadMask = std::function<std::optional<MaskFacts>(TensorId)>;

constexpr int deepest = 8;

// For [batch, heads, length, features] made by repeating each of fewer heads: those heads.
TensorId before_repeating_heads(Editor& editor, TensorId id) {
  const IntList sizes = editor.sizes(id);
  const TracedCall* call = editor.producer(before_copies(editor, id));
  if (call == nullptr || sizes.size() != 4) {
    return no_tensor;
  }
  if (is(*call, "aten::repeat_interleave.self_int")) {
    const bool repeats_heads = !is_none_at(*call, 2) && wrap_dim(ints_at(*call, 2)[0], 4) == 1;
    return repeats_heads ? tensor_at(*call, 0) : no_tensor;
  }
  const TracedCall* expand =
      is(*call, "aten::reshape") ? editor.producer(tensor_at(*call, 0), "aten::expand") : nullptr;
  if (expand == nullptr) {
    return no_tensor;
  }
  const TensorId source = tensor_at(*expand, 0);
  const IntList groups = editor.sizes(result_of(*expand));
  if (groups.size() != 5 || groups[0] != sizes[0] || groups[1] * groups[2] != sizes[1] ||
      editor.sizes(source) != IntList{sizes[0], groups[1], 1, sizes[2], sizes[3]}) {
    return no_tensor;
  }
  return reshaped(editor, source, {sizes[0], groups[1], sizes[2], sizes[3]});
}

// A mask of keys is often repeated for each query, which would take memory for every pair of them.
TensorId narrowest(Editor& editor, TensorId id, const ReadMask& read, int depth = 0) {
  const TracedCall* call = editor.producer(id);
  if (call == nullptr || editor.is_constant(id) || depth > deepest) {
    return id;
  }
  const auto narrowed = [&](size_t i) {
    return narrowest(editor, tensor_at(*call, i), read, depth + 1);
  };
  if (is_any(*call, {"aten::expand", "aten::clone", "aten::contiguous"})) {
    return narrowed(0);
  }
  if (is_any(*call, {"aten::__and__.Tensor", "aten::bitwise_and.Tensor", "aten::logical_and"})) {
    const TensorId needed = either_way(*call, [&](TensorId own, TensorId other) {
      const bool are_bools =
          editor.dtype(own) == DType::boolean && editor.dtype(other) == DType::boolean;
      const std::optional<MaskFacts> facts = are_bools ? read(other) : std::nullopt;
      return facts && facts->hides_nothing ? own : no_tensor;
    });
    return needed != no_tensor ? narrowest(editor, needed, read, depth + 1) : id;
  }
  const auto is_number = [&](size_t i) {
    return tensor_at(*call, i) == no_tensor || editor.sizes(tensor_at(*call, i)).empty();
  };
  if (is_where(*call) && is_number(1) && is_number(2)) {
    const TensorId condition = narrowed(0);
    return condition != tensor_at(*call, 0) ? editor.emit_changed(*call, {{0, condition}}) : id;
  }
  return id;
}

TensorId simplify(Editor& editor, const TracedCall& call, Masks& masks) {
  std::vector<Term> arguments = call.arguments;
  bool is_changed = false;
  const IntList queries = editor.sizes(tensor_at(call, query));
  const IntList keys = editor.sizes(tensor_at(call, key));
  const ReadMask read = [&](TensorId id) {
    return masks.read(editor, id, queries.last(2)[0], keys.last(2)[0]);
  };
  const std::optional<MaskFacts> facts = read(tensor_at(call, mask));
  if (facts && (facts->hides_nothing || facts->is_causal)) {
    arguments[mask] = {};
    arguments[is_causal] = Term::constant(!facts->hides_nothing);
    is_changed = true;
  } else if (const TensorId given = tensor_at(call, mask); given != no_tensor) {
    arguments[mask] = Term::of(narrowest(editor, given, read));
    is_changed = arguments[mask].tensor() != given;
  }

  const TensorId few_keys = before_repeating_heads(editor, tensor_at(call, key));
  const TensorId few_values = before_repeating_heads(editor, tensor_at(call, value));
  if (few_keys != no_tensor && few_values != no_tensor && queries.size() == 4 &&
      queries[1] == keys[1] && editor.sizes(tensor_at(call, value))[1] == keys[1] &&
      editor.sizes(few_keys)[1] == editor.sizes(few_values)[1]) {
    arguments[key] = Term::of(few_keys);
    arguments[value] = Term::of(few_values);
    arguments[enable_gqa] = Term::constant(true);
    is_changed = true;
  }
  return is_changed ? editor.emit_list("aten::scaled_dot_product_attention", std::move(arguments))
                    : no_tensor;
}

}  // namespace

void simplify_attention(Trace& trace) {
  Masks masks;
  rewrite(trace, [&](Editor& editor, const TracedCall& call) {
    const char* const op = "aten::scaled_dot_product_attention";
    return is(call, op) && editor.has_kernel(op, editor.dtype(result_of(call)))
               ? simplify(editor, call, masks)
               : no_tensor;
  });
}

}  // namespace keyrail::model
