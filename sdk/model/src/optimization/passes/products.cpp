// A decomposed export flattens the operands of each product, and reshapes the result. Undoing that
// lets later passes see what follows the product.
#include "each_pass.hpp"
#include "views.hpp"

namespace keyrail::model {
namespace {

bool is_weight_matrix(const Editor& editor, TensorId id) {
  return editor.is_constant(id) && editor.sizes(id).size() == 2 && is_floating(editor.dtype(id));
}

// `id` as a matrix, if it is one that has been repeated along leading dimensions.
TensorId as_matrix(Editor& editor, TensorId id) {
  const Tensor shape = editor.shape(id);
  if (!editor.is_constant(id) || shape.dim() < 3 || shape.numel() == 0) {
    return id;
  }
  for (int64_t d = 0; d < shape.dim() - 2; ++d) {
    if (shape.size(d) > 1 && shape.stride(d) != 0) {
      return id;
    }
  }
  while (editor.sizes(id).size() > 2) {
    id = editor.emit("aten::select.int", {id, 0, 0});
  }
  return id;
}

TensorId matmul_as_linear(Editor& editor, const TracedCall& call) {
  const TensorId matrix = as_matrix(editor, tensor_at(call, 1));
  return is_weight_matrix(editor, matrix)
             ? editor.emit("aten::linear", {call.arguments[0], transposed(editor, matrix)})
             : no_tensor;
}

TensorId addmm_as_linear(Editor& editor, const TracedCall& call) {
  const TensorId term = tensor_at(call, 0);
  const TensorId matrix = tensor_at(call, 2);
  if (!is_weight_matrix(editor, matrix) || number_at(call, 3) != 1 || number_at(call, 4) != 1) {
    return no_tensor;
  }
  const TensorId weight = transposed(editor, matrix);
  if (editor.sizes(term) == editor.sizes(matrix).last(1)) {
    return editor.emit("aten::linear", {call.arguments[1], weight, term});
  }
  return editor.emit("aten::add.Tensor",
                     {editor.emit("aten::linear", {call.arguments[1], weight}), term});
}

// `batch`, followed by the last `count` sizes of the tensor.
TensorId with_batch(Editor& editor, TensorId id, IntList batch, size_t count) {
  Dims sizes(batch);
  for (const int64_t size : editor.sizes(id).last(count)) {
    sizes.push_back(size);
  }
  return reshaped(editor, id, sizes);
}

TensorId with_reshaped_operands(Editor& editor, const TracedCall& reshape) {
  const TensorId source = tensor_at(reshape, 0);
  const IntList from = editor.sizes(source);
  const IntList to = editor.sizes(result_of(reshape));
  // The batch for a reshape that keeps the last `count` sizes.
  const auto batch_keeping = [&](size_t count) -> std::optional<IntList> {
    if (from.size() < count || to.size() < count || IntList(from.last(count)) != to.last(count)) {
      return std::nullopt;
    }
    return to.first(to.size() - count);
  };

  if (const TracedCall* linear = editor.sole_producer(source, "aten::linear")) {
    const std::optional<IntList> batch = batch_keeping(1);
    const TensorId bias = tensor_at(*linear, 2);
    if (batch && editor.sizes(tensor_at(*linear, 1)).size() == 2 &&
        (bias == no_tensor || editor.sizes(bias).size() == 1)) {
      return editor.emit_changed(*linear,
                                 {{0, with_batch(editor, tensor_at(*linear, 0), *batch, 1)}});
    }
  }
  if (const TracedCall* matmul = editor.sole_producer(source, "aten::matmul")) {
    const std::optional<IntList> batch = batch_keeping(2);
    const auto has_whole_batch = [&](size_t i) {
      const IntList sizes = editor.sizes(tensor_at(*matmul, i));
      return sizes.size() == 3 && from.size() == 3 && sizes[0] == from[0];
    };
    if (batch && has_whole_batch(0) && has_whole_batch(1)) {
      return editor.emit_changed(*matmul,
                                 {{0, with_batch(editor, tensor_at(*matmul, 0), *batch, 2)},
                                  {1, with_batch(editor, tensor_at(*matmul, 1), *batch, 2)}});
    }
  }
  return no_tensor;
}

Replacement unify(Editor& editor, const TracedCall& call) {
  if (is(call, "aten::matmul")) {
    return matmul_as_linear(editor, call);
  }
  if (is(call, "aten::addmm")) {
    return addmm_as_linear(editor, call);
  }
  return is(call, "aten::reshape") ? with_reshaped_operands(editor, call) : no_tensor;
}

}  // namespace

void unify_products(Trace& trace) { rewrite(trace, unify); }

}  // namespace keyrail::model
