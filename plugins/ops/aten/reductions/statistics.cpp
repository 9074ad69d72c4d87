// Variances, norms and logsumexp. 16-bit floats are computed in float32.
#include "declarations.hpp"
#include "reductions/reduced_dims.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

using MaybeDims = std::optional<IntList>;
using Pair = std::tuple<Tensor, Tensor>;

// Which dimensions to reduce, and how. The overloads of var and std spell it in two ways.
struct Sampling {
  MaybeDims dims;
  double correction;
  bool keepdim;
};

Sampling sampling_of(const Call& call) {
  if (call.args().size() == 2) {
    return {std::nullopt, call.arg<Scalar>(1).to<double>(), false};
  }
  return {call.arg<MaybeDims>(1), call.arg<std::optional<Scalar>>(2).value_or(1).to<double>(),
          call.arg<bool>(3)};
}

enum class Spread { variance, deviation };

template <Spread spread>
Pair spread_and_mean(Call& call) {
  const Tensor& x = call.arg<Tensor>(0);
  check_dtype(x.dtype(), floating_dtypes);
  const Sampling sampling = sampling_of(call);
  const auto count = static_cast<double>(ReducedDims(x, sampling.dims).count());

  const Tensor wide = x.to(widened(x.dtype()));
  const Tensor center = mean(wide, sampling.dims, true);
  const Tensor squares = sum(square(wide - center), sampling.dims, sampling.keepdim);
  const Tensor variance = squares / std::max(count - sampling.correction, 0.0);
  return {(spread == Spread::variance ? variance : sqrt(variance)).to(x.dtype()),
          view(center, variance.sizes()).to(x.dtype())};
}

template <Spread spread>
Tensor spread_alone(Call& call) {
  return std::get<0>(spread_and_mean<spread>(call));
}

Tensor logsumexp(const Tensor& x, IntList dims, bool keepdim) {
  const DType dtype = is_floating(x.dtype()) ? x.dtype() : default_dtype;
  const Tensor wide = x.to(widened(dtype));
  if (x.numel() == 0) {
    return log(sum(wide, dims, keepdim)).to(dtype);
  }
  const Tensor peak = amax(wide, dims, true);
  const Tensor shift = where(isinf(peak), 0, peak);
  const Tensor total = sum(exp(wide - shift), dims, keepdim);
  return (log(total) + view(shift, total.sizes())).to(dtype);
}

Tensor norm_of(const Tensor& x, double order, IntList dims, bool keepdim) {
  if (order == 2) {
    return sqrt(sum(x * x, dims, keepdim));
  }
  if (order == 1) {
    return sum(abs(x), dims, keepdim);
  }
  if (order == 0) {
    return sum(x != 0, dims, keepdim, x.dtype());
  }
  if (std::isinf(order)) {
    return order > 0 ? amax(abs(x), dims, keepdim) : amin(abs(x), dims, keepdim);
  }
  return pow(sum(pow(abs(x), order), dims, keepdim), 1 / order);
}

Tensor vector_norm(const Tensor& x, Scalar order, MaybeDims dims, bool keepdim,
                   std::optional<DType> asked) {
  check_dtype(x.dtype(), floating_dtypes);
  const DType dtype = asked.value_or(x.dtype());
  if (promote_types(x.dtype(), dtype) != dtype) {
    fail(ErrorKind::type, "the dtype must hold the elements of ", x, " without loss, got ", dtype);
  }
  if (order.to<double>() < 0) {
    ReducedDims(x, dims).check_not_empty();
  }
  return norm_of(x.to(widened(dtype)), order.to<double>(), dims.value_or(IntList()), keepdim)
      .to(dtype);
}

Tensor norm_over(const Tensor& x, std::optional<Scalar> order, IntList dims, bool keepdim) {
  return linalg_vector_norm(x, order.value_or(2), dims, keepdim);
}

Tensor norm_of_all(const Tensor& x, Scalar order) { return linalg_vector_norm(x, order); }

}  // namespace

void declare_statistics(Declarations& ops) {
  ops.composite(
         "var.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool "
         "keepdim=False) -> Tensor",
         spread_alone<Spread::variance>)
      .with_out("correction_out");
  ops.alias("var.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor",
            "var.correction")
      .without_function();
  ops.composite("var(Tensor self, bool unbiased=True) -> Tensor", spread_alone<Spread::variance>)
      .without_function();

  ops.composite(
         "std.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool "
         "keepdim=False) -> Tensor",
         spread_alone<Spread::deviation>)
      .with_out("correction_out");
  ops.alias("std.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor",
            "std.correction")
      .without_function();
  ops.composite("std(Tensor self, bool unbiased=True) -> Tensor", spread_alone<Spread::deviation>)
      .without_function();

  ops.composite(
      "var_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool "
      "keepdim=False) -> (Tensor, Tensor)",
      spread_and_mean<Spread::variance>);
  ops.alias(
         "var_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> "
         "(Tensor, Tensor)",
         "var_mean.correction")
      .without_function();
  ops.composite("var_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)",
                spread_and_mean<Spread::variance>)
      .without_function();

  ops.composite(
      "std_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool "
      "keepdim=False) -> (Tensor, Tensor)",
      spread_and_mean<Spread::deviation>);
  ops.alias(
         "std_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> "
         "(Tensor, Tensor)",
         "std_mean.correction")
      .without_function();
  ops.composite("std_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)",
                spread_and_mean<Spread::deviation>)
      .without_function();

  ops.composite("logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor", logsumexp)
      .with_out("out");
  ops.composite(
         "linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, "
         "ScalarType? dtype=None) -> Tensor",
         vector_norm)
      .with_out("out");
  ops.composite(
      "norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, bool keepdim=False) -> Tensor",
      norm_over);
  ops.composite("norm.Scalar(Tensor self, Scalar p=2) -> Tensor", norm_of_all);
}

}  // namespace keyrail::aten
