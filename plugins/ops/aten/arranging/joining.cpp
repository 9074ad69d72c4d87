// Tensors made by laying others side by side.
#include "declarations.hpp"
#include "rules/geometry.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

// PyTorch lets a tensor with sizes [0] be joined with any other.
bool is_placeholder(const Tensor& x) { return x.dim() == 1 && x.numel() == 0; }

// The first tensor whose sizes count.
const Tensor& pattern_of(TensorList tensors) {
  if (tensors.empty()) {
    fail(ErrorKind::value, "expected at least one tensor to join");
  }
  const auto found = std::find_if_not(tensors.begin(), tensors.end(), is_placeholder);
  return found != tensors.end() ? *found : tensors[0];
}

Dims joined_sizes(TensorList tensors, int64_t given_dim) {
  const Tensor& pattern = pattern_of(tensors);
  const int64_t dim = existing_dim(pattern, given_dim);
  Dims sizes(pattern.sizes());
  sizes[dim] = 0;
  for (const Tensor& x : tensors) {
    if (is_placeholder(x)) {
      continue;
    }
    bool fits = x.dim() == pattern.dim();
    for (int64_t d = 0; fits && d < x.dim(); ++d) {
      fits = d == dim || x.sizes()[d] == sizes[d];
    }
    if (!fits || __builtin_add_overflow(sizes[dim], x.size(dim), &sizes[dim])) {
      fail(ErrorKind::value, "the sizes must match except in dimension ", dim, ", got ", pattern,
           " and ", x);
    }
  }
  return sizes;
}

void cat_shape(Shapes& out, TensorList tensors, int64_t dim) {
  const Tensor& pattern = pattern_of(tensors);
  if (is_placeholder(pattern) && dim != 0) {
    out.decline();
    return;
  }
  const Dims sizes = joined_sizes(tensors, dim);
  bool is_ready = true;
  for (const Tensor& x : tensors) {
    if (x.device() != pattern.device() && !is_placeholder(x)) {
      fail(ErrorKind::value, "expected every tensor on one device, got ", pattern.device(), " and ",
           x.device());
    }
    is_ready &=
        x.dtype() == pattern.dtype() && x.dim() == pattern.dim() && x.device() == out.device();
  }
  if (is_ready) {
    out.add(sizes, pattern.dtype());
  } else {
    out.decline();
  }
}

// Promotes the tensors and drops the placeholders.
Tensor adapt_cat(TensorList tensors, int64_t dim) {
  const Tensor& pattern = pattern_of(tensors);
  DType dtype = pattern.dtype();
  for (const Tensor& x : tensors) {
    dtype = promote_types(dtype, x.dtype());
  }
  std::vector<Tensor> parts;
  for (const Tensor& x : tensors) {
    if (!is_placeholder(x)) {
      parts.push_back(x.to(dtype));
    }
  }
  return parts.empty() ? new_empty(pattern, {0}, dtype) : cat(parts, dim);
}

Tensor copy_side_by_side(TensorList tensors, int64_t dim) {
  Tensor result = new_empty(tensors[0], joined_sizes(tensors, dim));
  int64_t start = 0;
  for (const Tensor& x : tensors) {
    copy_(narrow(result, dim, start, x.size(dim)), x);
    start += x.size(dim);
  }
  return result;
}

Tensor with_leading_dims(Tensor x, int64_t rank) {
  while (x.dim() < rank) {
    x = unsqueeze(x, 0);
  }
  return x;
}

Tensor repeat(const Tensor& x, IntList repeats) {
  if (repeats.length() < x.dim() ||
      std::any_of(repeats.begin(), repeats.end(), [](int64_t count) { return count < 0; })) {
    fail(ErrorKind::value, "expected a count for each dimension of ", x, ", got ", repeats);
  }
  // Each dimension that repeats gets another before it, along which the copies lie.
  Tensor copies = with_leading_dims(x, repeats.length());
  Dims sizes(copies.sizes());
  Dims expanded(sizes);
  for (int64_t d = repeats.length() - 1; d >= 0; --d) {
    if (repeats[d] != 1) {
      copies = unsqueeze(copies, d);
      expanded.insert(d, repeats[d]);
      sizes[d] = product({sizes[d], repeats[d]});
    }
  }
  return view(expand_copy(copies, expanded), sizes);
}

Tensor tile(const Tensor& x, IntList given) {
  Dims repeats(given);
  while (repeats.length() < x.dim()) {
    repeats.insert(0, 1);
  }
  return keyrail::repeat(x, repeats);
}

Tensor repeat_each(const Tensor& x, int64_t repeats, std::optional<int64_t> given_dim,
                   std::optional<int64_t> output_size) {
  if (repeats < 0) {
    fail(ErrorKind::value, "repeats cannot be negative, got ", repeats);
  }
  const Tensor source = given_dim ? x : flatten(x);
  const int64_t dim = existing_dim(source, given_dim.value_or(0));
  Dims expanded(source.sizes());
  expanded.insert(dim + 1, repeats);
  Tensor result = flatten(expand_copy(unsqueeze(source, dim + 1), expanded), dim, dim + 1);
  if (output_size && *output_size != result.size(dim)) {
    fail(ErrorKind::value, "output_size is ", *output_size, ", but the repeats give ",
         result.size(dim));
  }
  return result;
}

}  // namespace

void declare_joining(Declarations& ops) {
  ops.composite("cat(Tensor[] tensors, int dim=0) -> Tensor", copy_side_by_side)
      .shape(cat_shape)
      .adapter(adapt_cat)
      .with_out("out");
  ops.alias("concat(Tensor[] tensors, int dim=0) -> Tensor", "cat").with_out("out");
  ops.alias("concatenate(Tensor[] tensors, int dim=0) -> Tensor", "cat").with_out("out");

  ops.composite("repeat(Tensor self, SymInt[] repeats) -> Tensor", repeat).with_out("out");
  ops.composite("tile(Tensor self, SymInt[] dims) -> Tensor", tile);
  ops.composite(
      "repeat_interleave.self_int(Tensor self, SymInt repeats, int? dim=None, *, SymInt? "
      "output_size=None) -> Tensor",
      repeat_each);
}

}  // namespace keyrail::aten
