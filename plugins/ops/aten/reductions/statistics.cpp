// Variances, covariances and logarithms of sums. 16-bit floats are computed in float32.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "reductions/reduced_dims.hpp"
#include "rules/conforming.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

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
  const Tensor deviations = wide - center;
  const Tensor squares = sum(mul_(deviations, deviations), sampling.dims, sampling.keepdim);
  const Tensor variance = squares / std::max(count - sampling.correction, 0.0);
  return {(spread == Spread::variance ? variance : sqrt(variance)).to(x.dtype()),
          view(center, variance.sizes()).to(x.dtype())};
}

template <Spread spread>
Tensor spread_alone(Call& call) {
  return std::get<0>(spread_and_mean<spread>(call));
}

Tensor logsumexp(const Tensor& x, IntList dims, bool keepdim) {
  const DType dtype = floating_dtype(x.dtype());
  const Tensor wide = x.to(widened(dtype));
  if (x.numel() == 0) {
    return log(sum(wide, dims, keepdim)).to(dtype);
  }
  const Tensor peak = amax(wide, dims, true);
  const Tensor shift = where(isinf(peak), 0, peak);
  const Tensor total = sum(exp(wide - shift), dims, keepdim);
  return (log(total) + view(shift, total.sizes())).to(dtype);
}

void running_logsumexp_shape(Shapes& out, const Tensor& x, int64_t dim) {
  wrap_dim(dim, x.dim());
  check_dtype(x.dtype(), floating_dtypes);
  out.add(x.sizes(), x.dtype());
}

// One for each observation, that is for each column. None stands for equal weights.
Tensor checked_weights(std::string_view name, const Tensor& weights, kr_dtype_set dtypes,
                       const Tensor& observations) {
  if (!weights) {
    return new_ones(observations, {observations.size(1)});
  }
  if (!contains(dtypes, weights.dtype())) {
    fail(ErrorKind::type, "fweights must be integers and aweights floats, but ", name, " is ",
         weights);
  }
  require_sizes(name, with_a_dimension(weights), {observations.size(1)});
  if (weights.device().has_data() && weights.numel() > 0) {
    const Scalar least = amin(weights).item();
    if (least.to<double>() < 0) {
      fail(ErrorKind::value, name, " cannot be negative, got ", least);
    }
  }
  return weights.to(observations.dtype());
}

Tensor covariance(const Tensor& x, int64_t correction, const Tensor& fweights,
                  const Tensor& aweights) {
  require_rank("self", x, 0, 2);
  check_dtype(x.dtype(), numeric_dtypes);
  const DType dtype = floating_dtype(common_dtype(x, aweights));
  const Tensor rows = (x.dim() == 2 ? x : reshape(x, {1, x.numel()})).to(widened(dtype));
  const Tensor importance = checked_weights("aweights", aweights, floating_dtypes, rows);
  const Tensor weights = checked_weights("fweights", fweights, integer_dtypes, rows) * importance;
  const Tensor total = sum(weights);
  if ((fweights || aweights) && x.device().has_data() && !is_nonzero(total)) {
    fail(ErrorKind::value, "the weights sum to 0, so they cannot be normalised");
  }

  const Tensor centered = rows - sum(rows * weights, 1, true) / total;
  const Tensor freedom = total - correction * sum(weights * importance) / total;
  return squeeze(mm(centered * weights, t(centered)) / maximum(freedom, 0)).to(dtype);
}

Tensor correlation(const Tensor& x) {
  const Tensor covariances = cov(widened(x));
  const Tensor deviations = sqrt(covariances.dim() == 0 ? covariances : diagonal(covariances));
  const Tensor ratios = covariances / unsqueeze(deviations, -1) / deviations;
  return view(clamp(ratios, Scalar(-1), Scalar(1)), covariances.sizes())
      .to(floating_dtype(x.dtype()));
}

}  // namespace

void declare_statistics(Declarations& ops) {
  ops.composite(
         "var.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool "
         "keepdim=False) -> Tensor",
         spread_alone<Spread::variance>)
      .with_out("correction_out");
  ops.alias("var.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor",
            "var.correction")
      .with_out("out")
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
      .with_out("out")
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
  ops.alias("special_logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor", "logsumexp")
      .with_out("out");
  ops.native("logcumsumexp(Tensor self, int dim) -> Tensor")
      .shape(running_logsumexp_shape)
      .with_out("out");

  ops.composite(
      "cov(Tensor self, *, int correction=1, Tensor? fweights=None, Tensor? aweights=None) -> "
      "Tensor",
      covariance);
  ops.composite("corrcoef(Tensor self) -> Tensor", correlation);
}

}  // namespace keyrail::aten
