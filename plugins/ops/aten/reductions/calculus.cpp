// Integrals and derivatives of functions that are given by samples.
#include "declarations.hpp"
#include "rules/conforming.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// ---- The trapezoid rule ----

// `spacing` is the distance between neighbours, or a tensor of the samples' coordinates.
Tensor trapezoid_areas(const Tensor& y, Operand spacing, int64_t dim) {
  const int64_t from_end = existing_dim(y, dim) - y.dim();
  check_dtype(y.dtype(), numeric_dtypes);
  const Tensor heights = y.to(widened(floating_dtype(common_dtype(y, spacing))));
  const Tensor means = (slice(heights, dim, 1) + slice(heights, dim, 0, -1)) / 2;
  if (!spacing.is_tensor()) {
    return means * spacing;
  }
  Tensor x = spacing.tensor();
  check_dtype(x.dtype(), numeric_dtypes);
  if (x.dim() == 1) {
    require_sizes("x", x, {y.size(dim)});
    x = laid_along(x, dim, y);
  }
  while (x.dim() < y.dim()) {
    x = unsqueeze(x, 0);
  }
  return means * diff(x.to(heights.dtype()), 1, from_end);
}

Tensor integral(const Tensor& y, Operand spacing, int64_t dim) {
  return sum(trapezoid_areas(y, spacing, dim), dim).to(floating_dtype(common_dtype(y, spacing)));
}

Tensor running_integral(const Tensor& y, Operand spacing, int64_t dim) {
  return cumsum(trapezoid_areas(y, spacing, dim), dim).to(floating_dtype(common_dtype(y, spacing)));
}

// ---- Finite differences ----

// The distances between neighbours, from one distance or from a vector of coordinates.
Tensor steps_along(const Tensor& y, int64_t dim, Operand spacing) {
  const Tensor given = as_tensor(spacing, y.dtype(), y.device());
  if (given.device() != y.device()) {
    fail(ErrorKind::value, "the spacing is on ", given.device(), ", but self is on ", y.device());
  }
  if (given.dim() == 0) {
    return laid_along(expand(given, {y.size(dim) - 1}), dim, y);
  }
  require_sizes("spacing", given, {y.size(dim)});
  return laid_along(diff(given), dim, y);
}

// At each sample, the slope of the parabola through it and its neighbours. An edge of order 1 gets
// the slope of a line, and one of order 2 that of the nearest parabola.
Tensor derivative(const Tensor& x, int64_t dim, Operand spacing, int64_t edge_order) {
  if (x.size(existing_dim(x, dim)) <= edge_order) {
    fail(ErrorKind::value, "dimension ", dim, " of ", x, " is too short for edges of order ",
         edge_order);
  }
  const auto first = [&](const Tensor& each) { return slice(each, dim, 0, 1); };
  const auto last = [&](const Tensor& each) { return slice(each, dim, -1); };
  const auto earlier = [&](const Tensor& each) { return slice(each, dim, 0, -1); };

  const DType dtype = floating_dtype(common_dtype(x, spacing));
  const Tensor y = x.to(widened(dtype));
  const Tensor steps = steps_along(y, dim, spacing);
  const Tensor slopes = diff(y, 1, dim) / steps;
  const Tensor before = earlier(steps);
  const Tensor after = slice(steps, dim, 1);
  const Tensor inner =
      (after * earlier(slopes) + before * slice(slopes, dim, 1)) / (before + after);
  if (edge_order == 1) {
    return cat({first(slopes), inner, last(slopes)}, dim).to(dtype);
  }
  // A parabola's slope halfway between two points is the mean of its slopes at them.
  return cat({2 * first(slopes) - first(inner), inner, 2 * last(slopes) - last(inner)}, dim)
      .to(dtype);
}

// One dimension, a list, or None for all.
Dims dims_in(const kr_value& value, const Tensor& x) {
  if (value.kind == KR_KIND_INT_LIST) {
    return unbox<IntList>(value);
  }
  if (value.kind == KR_KIND_INT) {
    return {unbox<int64_t>(value)};
  }
  Dims all;
  for (int64_t d = 0; d < x.dim(); ++d) {
    all.push_back(d);
  }
  return all;
}

// A list of tensors or numbers, one number for all dimensions, or None.
std::vector<Operand> spacings_in(const kr_value& value, size_t count) {
  const auto each_of = [](const auto& list) {
    return std::vector<Operand>(list.begin(), list.end());
  };
  switch (value.kind) {
    case KR_KIND_TENSOR_LIST:
      return each_of(unbox<TensorList>(value));
    case KR_KIND_INT_LIST:
      return each_of(unbox<IntList>(value));
    case KR_KIND_FLOAT_LIST:
      return each_of(unbox<FloatList>(value));
    case KR_KIND_LIST:
      return each_of(unbox<List<kr_value>>(value));
    default:
      return std::vector<Operand>(count, unbox<std::optional<Scalar>>(value).value_or(1));
  }
}

// Serves every overload: self, perhaps the spacing, the dimensions, and the order of the edges.
std::vector<Tensor> derivatives(Call& call) {
  const Tensor& x = call.arg<Tensor>(0);
  const size_t count = call.args().size();
  const Dims dims = dims_in(call.args()[count - 2], x);
  const auto spacings = spacings_in(count == 4 ? call.args()[1] : kr_value{}, dims.size());
  const auto edge_order = call.arg<int64_t>(count - 1);
  dim_mask(dims, x.dim());
  if (spacings.size() != dims.size()) {
    fail(ErrorKind::value, "expected a spacing for each of the dimensions ", dims, ", got ",
         spacings.size());
  }
  if (edge_order != 1 && edge_order != 2) {
    fail(ErrorKind::value, "edge_order must be 1 or 2, got ", edge_order);
  }
  std::vector<Tensor> results;
  results.reserve(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) {
    results.push_back(derivative(x, dims[i], spacings[i], edge_order));
  }
  return results;
}

}  // namespace

void declare_calculus(Declarations& ops) {
  ops.composite("trapezoid.x(Tensor y, Tensor x, *, int dim=-1) -> Tensor", integral);
  ops.composite("trapezoid.dx(Tensor y, *, Scalar dx=1, int dim=-1) -> Tensor", integral);
  ops.alias("trapz.x(Tensor y, Tensor x, *, int dim=-1) -> Tensor", "trapezoid.x");
  ops.alias("trapz.dx(Tensor y, *, float dx=1., int dim=-1) -> Tensor", "trapezoid.dx");
  ops.composite("cumulative_trapezoid.x(Tensor y, Tensor x, *, int dim=-1) -> Tensor",
                running_integral);
  ops.composite("cumulative_trapezoid.dx(Tensor y, *, Scalar dx=1, int dim=-1) -> Tensor",
                running_integral);

  ops.composite(
      "gradient.scalarint(Tensor self, *, Scalar? spacing=None, int? dim=None, int edge_order=1) "
      "-> Tensor[]",
      derivatives);
  ops.composite(
      "gradient.tensorarray(Tensor self, *, Tensor[] spacing, int[] dim, int edge_order=1) -> "
      "Tensor[]",
      derivatives);
  ops.composite(
         "gradient.scalararray(Tensor self, *, Scalar spacing, int[] dim, int edge_order=1) -> "
         "Tensor[]",
         derivatives)
      .without_function();
  ops.composite("gradient.array(Tensor self, *, int[] dim, int edge_order=1) -> Tensor[]",
                derivatives)
      .without_function();
  ops.composite(
         "gradient.scalarrayint(Tensor self, *, Scalar[] spacing, int? dim=None, int edge_order=1) "
         "-> Tensor[]",
         derivatives)
      .without_function();
  ops.composite(
         "gradient.scalarrayarray(Tensor self, *, Scalar[] spacing, int[] dim, int edge_order=1) "
         "-> Tensor[]",
         derivatives)
      .without_function();
  ops.composite(
         "gradient.tensorarrayint(Tensor self, *, Tensor[] spacing, int? dim=None, int "
         "edge_order=1) -> Tensor[]",
         derivatives)
      .without_function();
}

}  // namespace keyrail::aten
