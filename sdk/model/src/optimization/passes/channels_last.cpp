// Fused convolutions give channels-last results, and pooling and pointwise operators keep the
// layout that they are given. The operators here would not, so they get the image as [batch, ...,
// channels].
#include "each_pass.hpp"
#include "geometry.hpp"
#include "views.hpp"

namespace keyrail::model {
namespace {

bool is_channels_last(const Tensor& image) {
  return (image.dim() == 3 || image.dim() == 4) && image.stride(1) == 1 && image.size(1) > 1 &&
         !image.is_contiguous();
}

Dims channels_last_order(int64_t rank) {
  Dims order = plain_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

TensorId join(Editor& editor, const TracedCall& call) {
  std::vector<TensorId> parts = call.arguments[0].tensors;
  const int64_t rank = editor.sizes(result_of(call)).length();
  int64_t elements = 0;
  for (const TensorId id : parts) {
    if (editor.sizes(id).length() != rank) {
      return no_tensor;
    }
    elements += is_channels_last(editor.shape(id)) ? editor.shape(id).numel() : 0;
  }
  if (elements == 0 || 2 * elements < editor.shape(result_of(call)).numel()) {
    return no_tensor;
  }
  const Dims order = channels_last_order(rank);
  const Dims places = inverse_of(order);
  for (TensorId& id : parts) {
    id = permuted(editor, id, order);
  }
  const int64_t dim = places[wrap_dim(ints_at(call, 1)[0], rank)];
  return permuted(editor, editor.emit("aten::cat", {Term::list(parts), dim}), places);
}

TensorId pad(Editor& editor, const TracedCall& call) {
  const Tensor image = editor.shape(tensor_at(call, 0));
  std::vector<int64_t> amounts = ints_at(call, 1);
  if (!is_channels_last(image) || std::ssize(amounts) > 2 * (image.dim() - 2)) {
    return no_tensor;
  }
  amounts.insert(amounts.begin(), 2, 0);
  const Dims order = channels_last_order(image.dim());
  const TensorId padded = editor.emit_changed(
      call, {{0, permuted(editor, tensor_at(call, 0), order)}, {1, IntList(amounts)}});
  return permuted(editor, padded, inverse_of(order));
}

// A channel shuffle ends in a reshape that copies, and that joins dimensions into the channels.
TensorId join_channels(Editor& editor, const TracedCall& call) {
  const TensorId source = tensor_at(call, 0);
  const Tensor groups = editor.shape(source);
  const IntList sizes = editor.sizes(result_of(call));
  if (groups.dim() != 5 || sizes.size() != 4 || groups.size(0) != sizes[0] ||
      IntList(groups.sizes().last(2)) != sizes.last(2) ||
      editor.trace().memory(source) == editor.trace().memory(result_of(call)) ||
      groups.stride(4) <= std::max(groups.stride(1), groups.stride(2))) {
    return no_tensor;
  }
  const TensorId pixels = reshaped(editor, permuted(editor, source, {0, 3, 4, 1, 2}),
                                   {sizes[0], sizes[2], sizes[3], sizes[1]});
  return permuted(editor, pixels, {0, 3, 1, 2});
}

Replacement keep(Editor& editor, const TracedCall& call) {
  if (!is_any(call, {"aten::cat", "aten::constant_pad_nd", "aten::reshape"}) ||
      editor.is_pinned(result_of(call)) ||
      !editor.has_kernel("fused::convolution", editor.dtype(result_of(call)))) {
    return {};
  }
  if (is(call, "aten::reshape")) {
    return join_channels(editor, call);
  }
  return is(call, "aten::cat") ? join(editor, call) : pad(editor, call);
}

}  // namespace

void keep_channels_last(Trace& trace) { rewrite(trace, keep); }

}  // namespace keyrail::model
