// Sums, products and means.
#include "declarations.hpp"
#include "reductions/reduced_dims.hpp"
#include "rules/derived_forms.hpp"

namespace keyrail::aten {
namespace {

DType total_dtype(const Tensor& x, MaybeDType asked) {
  return asked.value_or(is_floating(x.dtype()) ? x.dtype() : DType::int64);
}

// Kernels get an input that already has the result's dtype.
void add_total(Shapes& out, const Tensor& x, IntList sizes, MaybeDType asked) {
  if (x.dtype() == total_dtype(x, asked)) {
    out.add(sizes, x.dtype());
  } else {
    out.decline();
  }
}

// For the operators whose first argument is the input and whose last is the dtype.
Results convert_input(Call& call) {
  const Tensor& x = call.arg<Tensor>(0);
  const Tensor converted = x.to(total_dtype(x, unbox<MaybeDType>(call.args().back())));
  std::vector<kr_value> args(call.args().begin(), call.args().end());
  args[0] = box(converted);
  return forward(call, call.op(), args);
}

void sum_shape(Shapes& out, const Tensor& x, MaybeDims dims, bool keepdim, MaybeDType dtype) {
  add_total(out, x, ReducedDims(x, dims).result_sizes(keepdim), dtype);
}

void prod_shape(Shapes& out, const Tensor& x, int64_t dim, bool keepdim, MaybeDType dtype) {
  sum_shape(out, x, IntList({dim}), keepdim, dtype);
}

void mean_shape(Shapes& out, const Tensor& x, MaybeDims dims, bool keepdim, MaybeDType dtype) {
  check_dtype(dtype.value_or(x.dtype()), floating_dtypes);
  sum_shape(out, x, dims, keepdim, dtype);
}

void running_total_shape(Shapes& out, const Tensor& x, int64_t dim, MaybeDType dtype) {
  wrap_dim(dim, x.dim());
  check_dtype(total_dtype(x, dtype), numeric_dtypes);
  add_total(out, x, x.sizes(), dtype);
}

Tensor mean_over(const Tensor& x, MaybeDims dims, bool keepdim, MaybeDType /*dtype*/) {
  return (sum(x, dims, keepdim, widened(x.dtype())) / ReducedDims(x, dims).count()).to(x.dtype());
}

Tensor sum_of_all(const Tensor& x, MaybeDType dtype) { return sum(x, std::nullopt, false, dtype); }
Tensor mean_of_all(const Tensor& x, MaybeDType dtype) {
  return mean(x, std::nullopt, false, dtype);
}
Tensor prod_of_all(const Tensor& x, MaybeDType dtype) { return prod(flatten(x), 0, false, dtype); }

Tensor sum_of_numbers(const Tensor& x, MaybeDims dims, bool keepdim, MaybeDType dtype) {
  return sum(is_floating(x.dtype()) ? where(isnan(x), 0, x) : x, dims, keepdim, dtype);
}

Tensor mean_of_numbers(const Tensor& x, MaybeDims dims, bool keepdim, MaybeDType asked) {
  const DType dtype = asked.value_or(x.dtype());
  check_dtype(x.dtype(), floating_dtypes);
  check_dtype(dtype, floating_dtypes);
  return (nansum(x, dims, keepdim, widened(dtype)) / sum(~isnan(x), dims, keepdim)).to(dtype);
}

Tensor undo_broadcast(const Tensor& x, IntList sizes) {
  if (!broadcasts_to(sizes, x.sizes())) {
    fail(ErrorKind::value, "the sizes ", sizes, " do not broadcast to those of ", x);
  }
  const int64_t added = x.dim() - sizes.length();
  Dims dims;
  for (int64_t d = 0; d < x.dim(); ++d) {
    if (d < added || sizes[d - added] != x.size(d)) {
      dims.push_back(d);
    }
  }
  return dims.empty() && !sizes.empty() ? x : view(sum(x, dims), sizes);
}

Tensor count_over(const Tensor& x, IntList dims) { return sum(x.to(DType::boolean), dims); }

Tensor count_along(const Tensor& x, std::optional<int64_t> dim) {
  return dim ? count_over(x, {*dim}) : count_over(x, {});
}

}  // namespace

void declare_sums(Declarations& ops) {
  ops.primitive(
         "sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) "
         "-> Tensor")
      .shape(sum_shape)
      .adapter(convert_input)
      .with_out("IntList_out");
  ops.composite("sum(Tensor self, *, ScalarType? dtype=None) -> Tensor", sum_of_all)
      .with_out("out");
  ops.primitive(
         "prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
         "Tensor")
      .shape(prod_shape)
      .adapter(convert_input)
      .with_out("int_out");
  ops.composite("prod(Tensor self, *, ScalarType? dtype=None) -> Tensor", prod_of_all)
      .with_out("out");
  ops.composite(
         "mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
         "Tensor",
         mean_over)
      .shape(mean_shape)
      .adapter(convert_input)
      .with_out("out");
  ops.composite("mean(Tensor self, *, ScalarType? dtype=None) -> Tensor", mean_of_all)
      .with_out("dtype_out");
  ops.primitive("cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor")
      .shape(running_total_shape)
      .adapter(convert_input)
      .with_inplace()
      .with_out("out");
  ops.native("cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor")
      .shape(running_total_shape)
      .adapter(convert_input)
      .with_inplace()
      .with_out("out");
  ops.composite(
         "nansum(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> "
         "Tensor",
         sum_of_numbers)
      .with_out("out");
  ops.composite(
         "nanmean(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> "
         "Tensor",
         mean_of_numbers)
      .with_out("out");
  ops.composite("sum_to_size(Tensor self, SymInt[] size) -> Tensor", undo_broadcast);
  ops.composite("count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor", count_over);
  ops.composite("count_nonzero(Tensor self, int? dim=None) -> Tensor", count_along);
}

}  // namespace keyrail::aten
