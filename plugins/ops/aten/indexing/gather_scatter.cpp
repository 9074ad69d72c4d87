// Reading and writing single elements by indices along one dimension.
#include "declarations.hpp"
#include "indexing/index_tensors.hpp"
#include "rules/conforming.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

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

Tensor gather_broadcasting(const Tensor& self, const Tensor& indices, std::optional<int64_t> dim) {
  if (!dim) {
    return gather(flatten(self), 0, flatten(indices));
  }
  require_rank("indices", indices, self.dim());
  const int64_t along = existing_dim(self, *dim);
  Dims sizes = self.sizes();
  sizes[along] = 1;
  sizes = broadcast_sizes(sizes, indices.sizes());
  const Tensor wrapped = expand(where(indices < 0, indices + self.size(along), indices), sizes);
  sizes[along] = self.size(along);
  return gather(expand(self, sizes), along, wrapped);
}

bool is_plain_scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  require_same_dtype("src", src, "self", self);
  if (index.numel() > 0) {
    require_within(index, "src", src, std::nullopt);
  }
  return is_plain_call(self, dim, index) && src.dim() > 0;
}

void scatter_shape(Shapes& out, const Tensor& self, int64_t dim, const Tensor& index,
                   const Tensor& src) {
  if (!is_plain_scatter(self, dim, index, src)) {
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

Tensor source_of(Operand source, const Tensor& self, const Tensor& index) {
  return source.is_tensor() ? source.tensor()
                            : expand(new_full(self, {}, source.number()), index.sizes());
}

Tensor scatter_value(const Tensor& self, int64_t dim, const Tensor& index, Scalar value) {
  return scatter(self, dim, index, source_of(value, self, index));
}

// ---- Combining what lands on one element ----

// A sum and a mean come down to scatter_add, and `self` is left out by overwriting it first. So a
// kernel gets only prod, amax and amin, with `self` included.
void scatter_reduce_shape(Shapes& out, const Tensor& self, int64_t dim, const Tensor& index,
                          const Tensor& src, std::string_view reduce, bool include_self) {
  const bool adds = reduce == "sum" || reduce == "mean";
  if (!adds && reduce != "prod" && reduce != "amax" && reduce != "amin") {
    fail(ErrorKind::value, "reduce must be sum, prod, mean, amax or amin, got ", printable(reduce));
  }
  if (is_plain_scatter(self, dim, index, src) && !adds && include_self) {
    out.add(self.sizes(), self.dtype());
  } else {
    out.decline();
  }
}

Tensor mean_of_scattered(const Tensor& totals, int64_t dim, const Tensor& index,
                         bool include_self) {
  const Tensor start = full(totals.sizes(), include_self, DType::int64, totals.device());
  const Tensor counts =
      maximum(scatter_add(start, dim, index, expand(new_ones(start, {}), index.sizes())), 1);
  const bool is_whole = category_of(totals.dtype()) < Category::floating;
  return (is_whole ? floor_divide(totals.to(DType::int64), counts) : widened(totals) / counts)
      .to(totals.dtype());
}

Tensor adapt_scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                            std::string_view reduce, bool include_self) {
  if (index.numel() == 0) {
    return clone(self);
  }
  Tensor start = self;
  if (!include_self) {
    // Any of the values that land on an element is a neutral start for their extreme.
    start = reduce == "amax" || reduce == "amin"
                ? scatter(self, dim, index, src)
                : scatter(self, dim, index, Scalar(reduce == "prod" ? 1 : 0));
  }
  if (reduce == "sum" || reduce == "mean") {
    const Tensor totals = scatter_add(start, dim, index, src);
    return reduce == "sum" ? totals : mean_of_scattered(totals, dim, index, include_self);
  }
  return reshape(
      scatter_reduce(with_a_dimension(start), dim, with_a_dimension(plain_index(index, self)),
                     with_a_dimension(src), reduce),
      self.sizes());
}

Tensor scatter_combining(const Tensor& self, int64_t dim, const Tensor& index, Operand source,
                         std::string_view reduce) {
  if (reduce != "add" && reduce != "multiply") {
    fail(ErrorKind::value, "reduce must be add or multiply, got ", printable(reduce));
  }
  return scatter_reduce(self, dim, index, source_of(source, self, index),
                        reduce == "add" ? "sum" : "prod");
}

}  // namespace

void declare_gather_scatter(Declarations& ops) {
  ops.primitive("gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor")
      .shape(gather_shape)
      .adapter(adapt_gather)
      .with_out("out");
  ops.composite("take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor",
                gather_broadcasting)
      .with_out("out");
  ops.primitive("scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor")
      .shape(scatter_shape)
      .adapter(adapt_scatter)
      .with_inplace()
      .with_out("src_out");
  ops.composite("scatter.value(Tensor self, int dim, Tensor index, Scalar value) -> Tensor",
                scatter_value)
      .with_inplace()
      .with_out("value_out");
  ops.primitive("scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor")
      .shape(scatter_shape)
      .adapter(adapt_scatter)
      .with_inplace()
      .with_out("out");
  ops.native(
         "scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, bool "
         "include_self=True) -> Tensor")
      .shape(scatter_reduce_shape)
      .adapter(adapt_scatter_reduce)
      .with_inplace()
      .with_out("two_out");
  ops.composite(
         "scatter.reduce(Tensor self, int dim, Tensor index, Tensor src, *, str reduce) -> Tensor",
         scatter_combining)
      .with_inplace()
      .with_out("reduce_out");
  ops.composite(
         "scatter.value_reduce(Tensor self, int dim, Tensor index, Scalar value, *, str reduce) -> "
         "Tensor",
         scatter_combining)
      .with_inplace()
      .with_out("value_reduce_out");
}

}  // namespace keyrail::aten
