// Elements chosen by their place in sorted order: the k-th, medians, modes and quantiles.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "reductions/reduced_dims.hpp"
#include "rules/conforming.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

enum class Nans { win, are_skipped };

// Sorts the lines along one dimension, which puts NaNs last, in the order in which they came.
class Ranking {
 public:
  Ranking(const Tensor& x, int64_t dim) : dim_(dim) {
    ReducedDims(x, IntList({dim})).check_not_empty();
    std::tie(values_, positions_) = sort(x, dim);
  }

  const Tensor& values() const { return values_; }

  /// `ranks` has one for each line, with the reduced dimension kept.
  Pair at(const Tensor& ranks, bool keepdim) const {
    const auto pick = [&](const Tensor& lines) {
      const Tensor picked = gather(lines, dim_, ranks);
      return keepdim ? picked : squeeze(picked, dim_);
    };
    return {pick(values_), pick(positions_)};
  }

 private:
  int64_t dim_;
  Tensor values_;
  Tensor positions_;
};

Pair kth_smallest(const Tensor& x, int64_t k, int64_t dim, bool keepdim) {
  check_dtype(x.dtype(), numeric_dtypes);
  const Ranking ranking(x, dim);
  if (k < 1 || k > x.size(dim)) {
    fail(ErrorKind::value, "k is ", k, ", which is out of range for dimension ", dim, " of ", x);
  }
  const Dims sizes = ReducedDims(x, IntList({dim})).result_sizes(true);
  return ranking.at(full(sizes, k - 1, DType::int64, x.device()), keepdim);
}

// Of two middle elements, the lower.
template <Nans nans>
Pair median_along(const Tensor& x, int64_t dim, bool keepdim) {
  check_dtype(x.dtype(), numeric_dtypes);
  const Ranking ranking(x, dim);
  const Tensor numbers = sum(~isnan(x), dim, true);
  const Tensor middle = div(numbers - 1, 2, "trunc");
  return ranking.at(nans == Nans::win ? where(numbers < x.size(dim), numbers, middle) : middle,
                    keepdim);
}

template <Nans nans>
Tensor median_of_all(const Tensor& x) {
  if (x.numel() == 0) {
    return as_tensor(std::numeric_limits<double>::quiet_NaN(), x.dtype(), x.device());
  }
  return std::get<0>(median_along<nans>(flatten(x), 0, false));
}

// The last of the first of the longest runs of equal elements.
Pair most_frequent(const Tensor& x, int64_t dim, bool keepdim) {
  const Ranking ranking(x, dim);
  if (x.dim() == 0) {
    return ranking.at(zeros_like(x, DType::int64), keepdim);
  }
  const Tensor ranks = laid_along(arange(x.size(dim), DType::int64, x.device()), dim, x);
  const Tensor starts_run = ranking.values() != roll(ranking.values(), 1, dim);
  const Tensor start = std::get<0>(cummax(where(starts_run, ranks, 0), dim));
  return ranking.at(argmax(ranks - start, dim, true), keepdim);
}

// The elements of sorted lines at ranks that need not be whole.
Tensor interpolated(const Tensor& lines, const Tensor& ranks, std::string_view method) {
  const auto at = [&](const Tensor& whole) { return gather(lines, -1, whole.to(DType::int64)); };
  if (method == "lower") {
    return at(floor(ranks));
  }
  if (method == "higher") {
    return at(ceil(ranks));
  }
  if (method == "nearest") {
    return at(round(ranks));
  }
  if (method == "midpoint") {
    return lerp(at(floor(ranks)), at(ceil(ranks)), 0.5);
  }
  if (method != "linear") {
    fail(ErrorKind::value, "the interpolation must be linear, lower, higher, midpoint or nearest, ",
         "got ", printable(method));
  }
  return lerp(at(floor(ranks)), at(ceil(ranks)), frac(ranks).to(lines.dtype()));
}

void check_shares(const Tensor& q) {
  require_rank("q", q, 0, 1);
  if (!q.device().has_data()) {
    return;
  }
  // Through `item`, so that whoever records these calls can tell that they depend on elements.
  for (const Tensor& each : unbind(flatten(q.to(Device())))) {
    if (const auto share = each.item().to<double>(); !(share >= 0 && share <= 1)) {
      fail(ErrorKind::value, "q must be from 0 to 1, got ", share);
    }
  }
}

template <Nans nans>
Tensor quantiles(const Tensor& x, Operand given, std::optional<int64_t> dim, bool keepdim,
                 std::string_view method) {
  check_dtype(x.dtype(), dtype_set({DType::float32, DType::float64}));
  if (given.is_tensor()) {
    require_same_dtype("q", given.tensor(), "self", x);
  }
  const Tensor q = as_tensor(given, x.dtype(), Device());
  check_shares(q);
  if (x.numel() == 0) {
    fail(ErrorKind::value, "there are no quantiles of ", x, ", which is empty");
  }

  const Tensor lines = std::get<0>(sort(dim ? movedim(with_a_dimension(x), *dim, -1) : flatten(x)));
  const int64_t length = lines.size(-1);
  // float32 cannot tell the ranks of a longer line apart.
  const DType exact = length > (int64_t{1} << 24) ? DType::float64 : x.dtype();
  const Tensor numbers = sum(~isnan(lines), -1, true);
  const Tensor among_numbers = flatten(q).to(exact).to(x.device()) * maximum(numbers - 1, 0);
  const Tensor ranks =
      nans == Nans::win ? where(numbers < length, length - 1, among_numbers) : among_numbers;

  Dims sizes = ReducedDims(x, as_list(dim)).result_sizes(keepdim);
  if (q.dim() == 1) {
    sizes.insert(0, q.numel());
  }
  return reshape(movedim(interpolated(lines, ranks, method), -1, 0), sizes);
}

}  // namespace

void declare_ranks(Declarations& ops) {
  ops.composite(
         "kthvalue(Tensor self, SymInt k, int dim=-1, bool keepdim=False) -> (Tensor values, "
         "Tensor indices)",
         kth_smallest)
      .with_out("values");
  ops.composite(
         "mode(Tensor self, int dim=-1, bool keepdim=False) -> (Tensor values, Tensor indices)",
         most_frequent)
      .with_out("values");

  ops.composite("median(Tensor self) -> Tensor", median_of_all<Nans::win>).with_out("out");
  ops.composite(
         "median.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)",
         median_along<Nans::win>)
      .with_out("dim_values");
  ops.composite("nanmedian(Tensor self) -> Tensor", median_of_all<Nans::are_skipped>)
      .with_out("out");
  ops.composite(
         "nanmedian.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor "
         "indices)",
         median_along<Nans::are_skipped>)
      .with_out("dim_values");

  ops.composite(
         "quantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False, *, str "
         "interpolation=\"linear\") -> Tensor",
         quantiles<Nans::win>)
      .with_out("out");
  ops.composite(
         "quantile.scalar(Tensor self, float q, int? dim=None, bool keepdim=False, *, str "
         "interpolation=\"linear\") -> Tensor",
         quantiles<Nans::win>)
      .with_out("scalar_out");
  ops.composite(
         "nanquantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False, *, str "
         "interpolation=\"linear\") -> Tensor",
         quantiles<Nans::are_skipped>)
      .with_out("out");
  ops.composite(
         "nanquantile.scalar(Tensor self, float q, int? dim=None, bool keepdim=False, *, str "
         "interpolation=\"linear\") -> Tensor",
         quantiles<Nans::are_skipped>)
      .with_out("scalar_out");
}

}  // namespace keyrail::aten
