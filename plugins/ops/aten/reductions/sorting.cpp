#include "declarations.hpp"
#include "reductions/reduced_dims.hpp"

namespace keyrail::aten {
namespace {

void sort_shape(Shapes& out, const Tensor& x, std::optional<bool> /*stable*/, int64_t dim,
                bool /*descending*/) {
  wrap_dim(dim, x.dim());
  out.add(x.sizes(), x.dtype());
  out.add(x.sizes(), DType::int64);
}

Pair sorted(const Tensor& x, int64_t dim, bool descending) {
  static const Operator stable_sort("aten::sort.stable");
  return stable_sort.call<Pair>(x, true, dim, descending);
}

Tensor sorted_columns(const Tensor& x) { return std::get<0>(sorted(x, 0, false)); }

Tensor argsort(const Tensor& x, int64_t dim, bool descending) {
  return std::get<1>(sorted(x, dim, descending));
}

Tensor stable_argsort(const Tensor& x, bool /*stable*/, int64_t dim, bool descending) {
  return std::get<1>(sorted(x, dim, descending));
}

void topk_shape(Shapes& out, const Tensor& x, int64_t k, int64_t dim, bool /*largest*/,
                bool /*sorted*/) {
  check_dtype(x.dtype(), numeric_dtypes);
  if (k < 0 || k > x.size(dim)) {
    fail(ErrorKind::index, "k is ", k, ", which is out of range for dimension ", dim, " of ", x);
  }
  Dims sizes = x.sizes();
  if (x.dim() > 0) {
    sizes[wrap_dim(dim, x.dim())] = k;
  }
  out.add(sizes, x.dtype());
  out.add(sizes, DType::int64);
}

Pair topk(const Tensor& x, int64_t k, int64_t dim, bool largest, bool /*sorted*/) {
  const auto [values, indices] = sorted(x, dim, largest);
  if (x.dim() == 0) {
    return {values, indices};
  }
  return {narrow_copy(values, dim, 0, k), narrow_copy(indices, dim, 0, k)};
}

}  // namespace

void declare_sorting(Declarations& ops) {
  ops.primitive(
         "sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) -> (Tensor "
         "values, Tensor indices)")
      .shape(sort_shape)
      .with_out("values_stable")
      .without_function();
  ops.composite(
         "sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)",
         sorted)
      .with_out("values");
  ops.composite("msort(Tensor self) -> Tensor", sorted_columns).with_out("out");
  ops.composite("argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor", argsort);
  ops.composite(
         "argsort.stable(Tensor self, *, bool stable, int dim=-1, bool descending=False) -> Tensor",
         stable_argsort)
      .with_out("stable_out")
      .without_function();
  ops.composite(
         "topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) -> (Tensor "
         "values, Tensor indices)",
         topk)
      .shape(topk_shape)
      .with_out("values");
}

}  // namespace keyrail::aten
