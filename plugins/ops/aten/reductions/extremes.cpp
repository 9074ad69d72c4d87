// Largest and smallest elements, and whether any or all are true.
#include "declarations.hpp"
#include "reductions/reduced_dims.hpp"

namespace keyrail::aten {
namespace {

void extreme_shape(Shapes& out, const Tensor& x, IntList dims, bool keepdim) {
  const ReducedDims reduced(x, dims);
  reduced.check_not_empty();
  out.add(reduced.result_sizes(keepdim), x.dtype());
}

void position_shape(Shapes& out, const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  check_dtype(x.dtype(), numeric_dtypes);
  const ReducedDims reduced(x, as_list(dim));
  reduced.check_not_empty();
  out.add(reduced.result_sizes(keepdim), DType::int64);
}

Tensor as_numbers(const Tensor& x) { return x.dtype() == DType::boolean ? x.to(DType::uint8) : x; }

Pair max_along(const Tensor& x, int64_t dim, bool keepdim) {
  return {amax(x, dim, keepdim), argmax(as_numbers(x), dim, keepdim)};
}

Pair min_along(const Tensor& x, int64_t dim, bool keepdim) {
  return {amin(x, dim, keepdim), argmin(as_numbers(x), dim, keepdim)};
}

Pair aminmax(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  return {amin(x, as_list(dim), keepdim), amax(x, as_list(dim), keepdim)};
}

void running_extreme_shape(Shapes& out, const Tensor& x, int64_t dim) {
  wrap_dim(dim, x.dim());
  out.add(x.sizes(), x.dtype());
  out.add(x.sizes(), DType::int64);
}

enum class Quantifier { any, all };

template <Quantifier quantifier>
Tensor holds_over(const Tensor& x, std::optional<IntList> dims, bool keepdim) {
  constexpr bool for_all = quantifier == Quantifier::all;
  // PyTorch keeps uint8, which was its mask type before it had bool.
  const DType dtype = x.dtype() == DType::uint8 ? DType::uint8 : DType::boolean;
  // Unlike the other reductions, these take an empty list to mean no dimension.
  if (dims && dims->empty()) {
    return (x != 0).to(dtype);
  }
  const ReducedDims reduced(x, dims);
  if (reduced.count() == 0) {
    return full(reduced.result_sizes(keepdim), for_all, dtype, x.device());
  }
  const Tensor truth = x.to(DType::boolean);
  const IntList list = dims.value_or(IntList());
  return (for_all ? amin(truth, list, keepdim) : amax(truth, list, keepdim)).to(dtype);
}

template <Quantifier quantifier>
Tensor holds_along(const Tensor& x, int64_t dim, bool keepdim) {
  return holds_over<quantifier>(x, IntList({dim}), keepdim);
}

template <Quantifier quantifier>
Tensor holds(const Tensor& x) {
  return holds_over<quantifier>(x, std::nullopt, false);
}

}  // namespace

void declare_extremes(Declarations& ops) {
  ops.primitive("amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor")
      .shape(extreme_shape)
      .with_out("out");
  ops.primitive("argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor")
      .shape(position_shape)
      .with_out("out");
  ops.composite("max(Tensor self) -> Tensor", [](const Tensor& x) { return amax(x); })
      .with_out("unary_out");
  ops.composite(
         "max.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)",
         max_along)
      .with_out("dim_max", {"max", "max_values"});

  ops.primitive("amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor")
      .shape(extreme_shape)
      .with_out("out");
  ops.primitive("argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor")
      .shape(position_shape)
      .with_out("out");
  ops.composite("min(Tensor self) -> Tensor", [](const Tensor& x) { return amin(x); })
      .with_out("unary_out");
  ops.composite(
         "min.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)",
         min_along)
      .with_out("dim_min", {"min", "min_indices"});

  ops.composite(
         "aminmax(Tensor self, *, int? dim=None, bool keepdim=False) -> (Tensor min, Tensor max)",
         aminmax)
      .with_out("out");

  ops.native("cummax(Tensor self, int dim) -> (Tensor values, Tensor indices)")
      .shape(running_extreme_shape)
      .with_out("out");
  ops.native("cummin(Tensor self, int dim) -> (Tensor values, Tensor indices)")
      .shape(running_extreme_shape)
      .with_out("out");

  ops.composite("any.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor",
                holds_over<Quantifier::any>)
      .with_out("dims_out");
  ops.composite("any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor",
                holds_along<Quantifier::any>)
      .with_out("out");
  ops.composite("any(Tensor self) -> Tensor", holds<Quantifier::any>)
      .with_out("all_out")
      .without_function();
  ops.composite("all.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor",
                holds_over<Quantifier::all>)
      .with_out("dims_out");
  ops.composite("all.dim(Tensor self, int dim, bool keepdim=False) -> Tensor",
                holds_along<Quantifier::all>)
      .with_out("out");
  ops.composite("all(Tensor self) -> Tensor", holds<Quantifier::all>)
      .with_out("all_out")
      .without_function();
}

}  // namespace keyrail::aten
