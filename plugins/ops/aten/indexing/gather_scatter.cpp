// Reading and writing by indices along one dimension.
#include "declarations.hpp"
#include "indexing/index_tensors.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

// These operators take a 0-d tensor as a vector of one element.
Tensor with_a_dimension(const Tensor& x) { return x.dim() == 0 ? unsqueeze(x, 0) : x; }

// ---- Whole slices ----

Dims selected_sizes(const Tensor& self, int64_t dim, const Tensor& index) {
  require_rank("index", index, 0, 1);
  Dims sizes = self.sizes();
  const int64_t along = wrap_dim(dim, self.dim());
  if (self.dim() > 0) {
    sizes[along] = index.numel();
  } else if (index.numel() != 1) {
    fail(ErrorKind::index, "a 0-d tensor takes exactly one index, got ", index);
  }
  return sizes;
}

void index_select_shape(Shapes& out, const Tensor& self, int64_t dim, const Tensor& index) {
  const Dims sizes = selected_sizes(self, dim, index);
  if (!is_plain_index(index, self) || self.dim() == 0 || index.dim() == 0) {
    out.decline();
    return;
  }
  out.add(sizes, self.dtype());
}

Tensor adapt_index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  const Tensor indices = with_a_dimension(plain_index(index, self));
  return reshape(index_select(with_a_dimension(self), dim, indices),
                 selected_sizes(self, dim, index));
}

Dims embedded_sizes(const Tensor& weight, const Tensor& indices) {
  Dims sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return sizes;
}

// The last three arguments of embedding only shape its gradient.
void embedding_shape(Shapes& out, const Tensor& weight, const Tensor& indices,
                     int64_t /*padding_idx*/, bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  require_rank("weight", weight, 2);
  if (!is_plain_index(indices, weight)) {
    out.decline();
    return;
  }
  out.add(embedded_sizes(weight, indices), weight.dtype());
}

Tensor select_rows(const Tensor& weight, const Tensor& indices, int64_t /*padding_idx*/,
                   bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  return reshape(index_select(weight, 0, flatten(indices)), embedded_sizes(weight, indices));
}

// ---- Single elements ----

// Every position in `index` must be one in `x`, except along `free_dim`.
void require_within(const Tensor& index, std::string_view name, const Tensor& x,
                    std::optional<int64_t> free_dim) {
  if (std::max<int64_t>(index.dim(), 1) != std::max<int64_t>(x.dim(), 1)) {
    fail(ErrorKind::value, "index and ", name, " must have one rank, got ", index, " and ", x);
  }
  for (int64_t d = 0; d < index.dim(); ++d) {
    if (d != free_dim && index.size(d) > x.size(d)) {
      fail(ErrorKind::value, "the index ", index, " is larger than ", name, ", ", x,
           ", in dimension ", d);
    }
  }
}

// An empty index may have any sizes. It never reaches a kernel.
bool is_plain_call(const Tensor& self, int64_t dim, const Tensor& index) {
  const int64_t along = wrap_dim(dim, self.dim());
  if (index.numel() == 0) {
    return false;
  }
  require_within(index, "self", self, along);
  return is_plain_index(index, self) && self.dim() > 0 && index.dim() > 0;
}

void gather_shape(Shapes& out, const Tensor& self, int64_t dim, const Tensor& index,
                  bool /*sparse_grad*/) {
  if (!is_plain_call(self, dim, index)) {
    out.decline();
    return;
  }
  out.add(index.sizes(), self.dtype());
}

Tensor adapt_gather(const Tensor& self, int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  if (index.numel() == 0) {
    return Tensor::empty(index.sizes(), self.dtype(), self.device());
  }
  return reshape(gather(with_a_dimension(self), dim, with_a_dimension(plain_index(index, self))),
                 index.sizes());
}

void scatter_shape(Shapes& out, const Tensor& self, int64_t dim, const Tensor& index,
                   const Tensor& src) {
  require_same_dtype("src", src, "self", self);
  if (index.numel() > 0) {
    require_within(index, "src", src, std::nullopt);
  }
  if (!is_plain_call(self, dim, index) || src.dim() == 0) {
    out.decline();
    return;
  }
  out.add(self.sizes(), self.dtype());
}

Tensor adapt_scatter(Call& call, const Tensor& self, int64_t dim, const Tensor& index,
                     const Tensor& src) {
  if (index.numel() == 0) {
    return clone(self);
  }
  return reshape(call.op().call(with_a_dimension(self), dim,
                                with_a_dimension(plain_index(index, self)), with_a_dimension(src)),
                 self.sizes());
}

Tensor scatter_value(const Tensor& self, int64_t dim, const Tensor& index, Scalar value) {
  return scatter(self, dim, index, expand(new_full(self, {}, value), index.sizes()));
}

// ---- Whole slices, written ----

// The index of each slice of `source`, repeated for each of its elements.
Tensor spread_index(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  require_sizes("source", source, selected_sizes(self, dim, index));
  Dims sizes = Dims::filled(self.dim(), 1);
  if (self.dim() > 0) {
    sizes[wrap_dim(dim, self.dim())] = index.numel();
  }
  return expand(reshape(index, sizes), source.sizes());
}

Tensor copy_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  return scatter(self, dim, spread_index(self, dim, index, source), source);
}

Tensor add_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                  Scalar alpha) {
  return scatter_add(self, dim, spread_index(self, dim, index, source),
                     alpha.to<double>() == 1 ? source : source * alpha);
}

}  // namespace

void declare_gather_scatter(Declarations& ops) {
  ops.primitive("index_select(Tensor self, int dim, Tensor index) -> Tensor")
      .shape(index_select_shape)
      .adapter(adapt_index_select)
      .with_out("out");
  ops.composite(
         "embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
         "scale_grad_by_freq=False, bool sparse=False) -> Tensor",
         select_rows)
      .shape(embedding_shape)
      .adapter(select_rows);
  ops.primitive("gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor")
      .shape(gather_shape)
      .adapter(adapt_gather)
      .with_out("out");
  ops.primitive("scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor")
      .shape(scatter_shape)
      .adapter(adapt_scatter)
      .with_inplace();
  ops.composite("scatter.value(Tensor self, int dim, Tensor index, Scalar value) -> Tensor",
                scatter_value)
      .with_inplace();
  ops.primitive("scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor")
      .shape(scatter_shape)
      .adapter(adapt_scatter)
      .with_inplace();
  ops.composite("index_copy(Tensor self, int dim, Tensor index, Tensor source) -> Tensor",
                copy_slices)
      .with_inplace();
  ops.composite(
         "index_add(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> "
         "Tensor",
         add_slices)
      .with_inplace();
}

}  // namespace keyrail::aten
