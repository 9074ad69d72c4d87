// Views that reorder, add, remove or stretch dimensions.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "views/view_builder.hpp"

namespace keyrail::aten {
namespace {

Tensor permute(const Tensor& x, IntList dims) {
  if (dims.length() != x.dim()) {
    fail(ErrorKind::value, "expected an order for the ", x.dim(), " dimensions of ", x, ", got ",
         dims);
  }
  dim_mask(dims, x.dim());
  ViewBuilder view(x);
  for (int64_t d = 0; d < x.dim(); ++d) {
    view.sizes[d] = x.size(dims[d]);
    view.strides[d] = x.stride(dims[d]);
  }
  return view.build();
}

Tensor swap_dims(const Tensor& x, int64_t dim0, int64_t dim1) {
  const int64_t first = wrap_dim(dim0, x.dim());
  const int64_t second = wrap_dim(dim1, x.dim());
  ViewBuilder view(x);
  if (first != second) {
    std::swap(view.sizes[first], view.sizes[second]);
    std::swap(view.strides[first], view.strides[second]);
  }
  return view.build();
}

Tensor t(const Tensor& x) {
  if (x.dim() > 2) {
    fail(ErrorKind::value, "expected at most 2 dimensions, got ", x, "; use transpose or permute");
  }
  return swap_dims(x, 0, -1);
}

Tensor transpose_matrices(const Tensor& x) {
  if (x.dim() == 1) {
    fail(ErrorKind::value, "expected a matrix or a batch of them, got ", x);
  }
  return x.dim() == 0 ? alias(x) : transpose(x, -2, -1);
}

Tensor reverse_dims(const Tensor& x) {
  Dims order;
  for (int64_t d = x.dim() - 1; d >= 0; --d) {
    order.push_back(d);
  }
  return keyrail::permute(x, order);
}

Tensor move_dims(const Tensor& x, IntList sources, IntList destinations) {
  if (sources.size() != destinations.size()) {
    fail(ErrorKind::value, "the source ", sources, " and the destination ", destinations,
         " differ in length");
  }
  const uint64_t moved = dim_mask(sources, x.dim());
  const uint64_t taken = dim_mask(destinations, x.dim());
  if (x.dim() == 0) {
    return alias(x);
  }
  Dims order = Dims::filled(x.dim(), 0);
  for (size_t i = 0; i < sources.size(); ++i) {
    order[wrap_dim(destinations[i], x.dim())] = sources[i];
  }
  int64_t place = 0;
  for (int64_t d = 0; d < x.dim(); ++d) {
    if (!has_dim(moved, d)) {
      while (has_dim(taken, place)) {
        ++place;
      }
      order[place++] = d;
    }
  }
  return keyrail::permute(x, order);
}

Tensor move_dim(const Tensor& x, int64_t source, int64_t destination) {
  return move_dims(x, {source}, {destination});
}

Tensor squeeze_masked(const Tensor& x, uint64_t mask) {
  ViewBuilder view(x);
  for (int64_t d = x.dim() - 1; d >= 0; --d) {
    if (has_dim(mask, d) && x.sizes()[d] == 1) {
      view.erase(d);
    }
  }
  return view.build();
}

Tensor squeeze_all(const Tensor& x) { return squeeze_masked(x, ~uint64_t{0}); }
Tensor squeeze_dims(const Tensor& x, IntList dims) {
  return squeeze_masked(x, dim_mask(dims, x.dim()));
}
Tensor squeeze_dim(const Tensor& x, int64_t dim) { return squeeze_dims(x, {dim}); }

Tensor unsqueeze(const Tensor& x, int64_t dim) {
  const int64_t place = wrap_dim(dim, x.dim() + 1);
  ViewBuilder view(x);
  view.insert(place, 1, place == x.dim() ? 1 : x.size(place) * x.stride(place));
  return view.build();
}

Tensor expand(const Tensor& x, IntList sizes, bool /*implicit*/) {
  const int64_t added = sizes.length() - x.dim();
  if (added < 0) {
    fail(ErrorKind::value, x, " cannot be expanded to ", sizes, ", which has fewer dimensions");
  }
  ViewBuilder view(x);
  for (int64_t d = 0; d < added; ++d) {
    view.insert(0, 1, view.sizes.empty() ? 1 : view.sizes[0] * view.strides[0]);
  }
  for (int64_t d = 0; d < sizes.length(); ++d) {
    if (sizes[d] == view.sizes[d] || (sizes[d] == -1 && d >= added)) {
      continue;
    }
    if (view.sizes[d] != 1 || sizes[d] < 0) {
      fail(ErrorKind::value, x, " cannot be expanded to ", sizes, " in dimension ", d,
           ": only a size of 1 can grow, and -1 only keeps an existing size");
    }
    view.sizes[d] = sizes[d];
    view.strides[d] = 0;
  }
  return view.build();
}

Tensor broadcast_to(const Tensor& x, IntList sizes) { return keyrail::expand(x, sizes); }
Tensor expand_as(const Tensor& x, const Tensor& other) { return keyrail::expand(x, other.sizes()); }

std::vector<Tensor> broadcast_tensors(TensorList tensors) {
  Dims sizes;
  for (const Tensor& tensor : tensors) {
    sizes = broadcast_sizes(sizes, tensor.sizes());
  }
  std::vector<Tensor> views;
  for (const Tensor& tensor : tensors) {
    views.push_back(keyrail::expand(tensor, sizes));
  }
  return views;
}

}  // namespace

void declare_axes(Declarations& ops) {
  ops.any_device("permute(Tensor(a) self, int[] dims) -> Tensor(a)", permute).with_copy();
  ops.any_device("transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)", swap_dims)
      .with_inplace("transpose_")
      .with_copy();
  ops.alias("swapaxes(Tensor(a) self, int axis0, int axis1) -> Tensor(a)", "transpose.int")
      .with_inplace();
  ops.alias("swapdims(Tensor(a) self, int dim0, int dim1) -> Tensor(a)", "transpose.int")
      .with_inplace();
  ops.any_device("t(Tensor(a) self) -> Tensor(a)", t).with_inplace().with_copy();
  ops.composite("mT(Tensor(a) self) -> Tensor(a)", transpose_matrices);
  ops.composite("numpy_T(Tensor(a) self) -> Tensor(a)", reverse_dims);
  ops.composite("movedim.intlist(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)",
                move_dims);
  ops.composite("movedim.int(Tensor(a) self, int source, int destination) -> Tensor(a)", move_dim);
  ops.alias("moveaxis.intlist(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)",
            "movedim.intlist");
  ops.alias("moveaxis.int(Tensor(a) self, int source, int destination) -> Tensor(a)",
            "movedim.int");

  ops.any_device("squeeze(Tensor(a) self) -> Tensor(a)", squeeze_all).with_inplace().with_copy();
  ops.any_device("squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)", squeeze_dim)
      .with_inplace()
      .with_copy();
  ops.any_device("squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)", squeeze_dims)
      .with_inplace()
      .with_copy();
  ops.any_device("unsqueeze(Tensor(a) self, int dim) -> Tensor(a)", unsqueeze)
      .with_inplace()
      .with_copy();

  ops.any_device("expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)",
                 expand)
      .with_copy();
  ops.composite("expand_as(Tensor(a) self, Tensor other) -> Tensor(a)", expand_as);
  ops.composite("broadcast_to(Tensor(a) self, SymInt[] size) -> Tensor(a)", broadcast_to);
  ops.composite("broadcast_tensors(Tensor[] tensors) -> Tensor[]", broadcast_tensors);
}

}  // namespace keyrail::aten
