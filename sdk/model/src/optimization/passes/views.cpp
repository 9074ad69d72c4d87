// `reshape` also takes the place of `view`, which would fail if a later pass changed the layout.
#include "views.hpp"

#include "each_pass.hpp"
#include "geometry.hpp"

namespace keyrail::model {
namespace {

Dims wrapped(IntList dims, int64_t rank) {
  Dims result(dims);
  std::ranges::transform(dims, result.begin(), [&](int64_t d) { return wrap_dim(d, rank); });
  return result;
}

Dims exchanging(int64_t first, int64_t second, int64_t rank) {
  Dims order = plain_order(rank);
  if (rank > 1) {
    std::swap(order[wrap_dim(first, rank)], order[wrap_dim(second, rank)]);
  }
  return order;
}

bool is_reshape(const Editor& editor, const TracedCall& call) {
  if (is_any(call, {"aten::expand", "aten::expand_as", "aten::select.int"})) {
    return editor.shape(result_of(call)).numel() == editor.shape(tensor_at(call, 0)).numel();
  }
  return is_any(
      call, {"aten::view", "aten::reshape", "aten::_unsafe_view", "aten::view_as",
             "aten::reshape_as", "aten::flatten.using_ints", "aten::unflatten.int", "aten::squeeze",
             "aten::squeeze.dim", "aten::squeeze.dims", "aten::unsqueeze"});
}

// The new order of dimensions, for a call that only changes that.
std::optional<Dims> order_of(const TracedCall& call, int64_t rank) {
  if (is(call, "aten::permute")) {
    return wrapped(ints_at(call, 1), rank);
  }
  if (is_any(call, {"aten::transpose.int", "aten::swapaxes", "aten::swapdims"})) {
    return exchanging(ints_at(call, 1)[0], ints_at(call, 2)[0], rank);
  }
  if (is_any(call, {"aten::t", "aten::mT"})) {
    return exchanging(-2, -1, rank);
  }
  if (is(call, "aten::numpy_T")) {
    Dims order = plain_order(rank);
    std::ranges::reverse(order);
    return order;
  }
  return std::nullopt;
}

// The earliest tensor that has the same elements in the same order.
TensorId before_reshapes(const Editor& editor, TensorId id) {
  const TensorId source = before_copies(editor, id);
  const TracedCall* reshape = editor.producer(source, "aten::reshape");
  // A copy that has other uses is made anyway, and then this need not be another.
  const bool is_shared_copy =
      reshape != nullptr && editor.uses(source) > 1 &&
      editor.trace().memory(source) != editor.trace().memory(tensor_at(*reshape, 0));
  if (source != id && editor.uses(id) > 1) {
    return id;
  }
  return reshape != nullptr && !is_shared_copy ? tensor_at(*reshape, 0) : source;
}

// A reshape makes a copy itself if it must, so one before the permute that it follows is wasted.
TensorId without_copy_before_permute(Editor& editor, TensorId id) {
  const TracedCall* permute = editor.sole_producer(id, "aten::permute");
  const TensorId copy = permute != nullptr ? tensor_at(*permute, 0) : no_tensor;
  if (editor.uses(copy) != 1 || before_copies(editor, copy) == copy) {
    return id;
  }
  return permuted(editor, before_copies(editor, copy),
                  wrapped(ints_at(*permute, 1), editor.sizes(id).length()));
}

Replacement simplify(Editor& editor, const TracedCall& call) {
  const TensorId source = call.arguments.empty() ? no_tensor : tensor_at(call, 0);
  const TensorId result = result_of(call);
  if (source == no_tensor || result == no_tensor) {
    return {};
  }
  const IntList sizes = editor.sizes(result);
  if (is_reshape(editor, call)) {
    if (editor.is_pinned(result) && editor.is_pinned(source)) {
      // It may not leave the memory that it shares, so it looks through no copy.
      return is(call, "aten::reshape") ? no_tensor : editor.emit("aten::reshape", {source, sizes});
    }
    if (const TensorId direct = without_copy_before_permute(editor, source); direct != source) {
      return reshaped(editor, direct, sizes);
    }
    const bool is_simple = is(call, "aten::reshape") && editor.sizes(source) != sizes &&
                           before_reshapes(editor, source) == source;
    return is_simple ? no_tensor : reshaped(editor, source, sizes);
  }
  if (const std::optional<Dims> order = order_of(call, editor.sizes(source).length())) {
    const bool is_simple = is(call, "aten::permute") && IntList(ints_at(call, 1)) == *order &&
                           editor.producer(source, "aten::permute") == nullptr;
    return is_simple ? no_tensor : permuted(editor, source, *order);
  }
  return {};
}

}  // namespace

TensorId before_copies(const Editor& editor, TensorId id) {
  for (const TracedCall* copy = editor.producer(id);
       copy != nullptr && is_any(*copy, {"aten::clone", "aten::contiguous"});
       copy = editor.producer(id)) {
    id = tensor_at(*copy, 0);
  }
  return id;
}

TensorId reshaped(Editor& editor, TensorId id, IntList sizes) {
  if (editor.sizes(id) == sizes) {
    return id;
  }
  const TensorId source = before_reshapes(editor, id);
  return editor.sizes(source) == sizes ? source : editor.emit("aten::reshape", {source, sizes});
}

TensorId permuted(Editor& editor, TensorId id, IntList order) {
  Dims whole(order);
  if (const TracedCall* earlier = editor.producer(id, "aten::permute")) {
    const Dims first = wrapped(ints_at(*earlier, 1), order.length());
    std::ranges::transform(order, whole.begin(), [&](int64_t d) { return first[d]; });
    id = tensor_at(*earlier, 0);
  }
  return std::ranges::is_sorted(whole) ? id : editor.emit("aten::permute", {id, whole});
}

TensorId transposed(Editor& editor, TensorId id) {
  return permuted(editor, id, exchanging(-2, -1, editor.sizes(id).length()));
}

void simplify_views(Trace& trace) { rewrite(trace, simplify); }

}  // namespace keyrail::model
