// Counting elements into bins.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "rules/conforming.hpp"
#include "rules/requirements.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

using MaybeRange = std::optional<FloatList>;

// Without weights it counts in int64, since a float stops growing by ones.
Tensor totals(const Tensor& bins, int64_t bin_count, const Tensor& weights) {
  const Tensor terms = weights ? widened(weights) : expand(new_ones(bins, {}), bins.sizes());
  return scatter_add(new_zeros(terms, {bin_count}), 0, bins, terms);
}

// What falls in no bin goes to a spare one.
Tensor totals_inside(const Tensor& bins, const Tensor& is_inside, int64_t bin_count,
                     const Tensor& weights) {
  const Tensor all = totals(where(is_inside, bins, bin_count), bin_count + 1, weights);
  return narrow_copy(all, 0, 0, bin_count);
}

Tensor count_values(const Tensor& x, const Tensor& weights, int64_t least_length) {
  require_rank("self", x, 1);
  check_dtype(x.dtype(), integer_dtypes);
  require_sizes("weights", weights, x.sizes());
  if (least_length < 0) {
    fail(ErrorKind::value, "minlength cannot be negative, got ", least_length);
  }
  if (x.numel() == 0) {
    return zeros({least_length}, DType::int64, x.device());
  }
  const auto least = amin(x).item().to<int64_t>();
  const auto greatest = amax(x).item().to<int64_t>();
  if (least < 0 || greatest == std::numeric_limits<int64_t>::max()) {
    fail(ErrorKind::value, "there is no bin for the value ", least < 0 ? least : greatest);
  }
  const bool converts = weights && weights.dtype() != DType::float32;
  return totals(x.to(DType::int64), std::max(greatest + 1, least_length),
                converts ? weights.to(DType::float64) : weights);
}

struct Range {
  double low;
  double high;
};

Range range_of(const Tensor& x, Range if_empty) {
  if (x.numel() == 0 || !x.device().has_data()) {
    return if_empty;
  }
  return {amin(x).item().to<double>(), amax(x).item().to<double>()};
}

// A range of one point gets a margin on both sides.
Range checked_range(Range range, int64_t bin_count, double margin) {
  if (bin_count < 1 || bin_count == std::numeric_limits<int64_t>::max()) {
    fail(ErrorKind::value, "there cannot be ", bin_count, " bins");
  }
  if (!std::isfinite(range.low) || !std::isfinite(range.high) || range.low > range.high) {
    fail(ErrorKind::value, "the range from ", range.low, " to ", range.high,
         " must be finite and not reversed");
  }
  return range.low == range.high ? Range{range.low - margin, range.high + margin} : range;
}

Tensor count_in_equal_bins(const Tensor& x, int64_t bin_count, Scalar min, Scalar max) {
  check_dtype(x.dtype(), floating_dtypes);
  const Range given{min.to<double>(), max.to<double>()};
  const Range range =
      checked_range(given.low == given.high ? range_of(x, given) : given, bin_count, 1);
  const Tensor values = widened(flatten(x));
  const Tensor low = widened(as_tensor(range.low, x.dtype(), x.device()));
  const Tensor high = widened(as_tensor(range.high, x.dtype(), x.device()));
  const Tensor bins = ((values - low) * bin_count / (high - low)).to(DType::int64);
  const Tensor is_inside = (values >= low) & (values <= high);
  return totals_inside(clamp(bins, Scalar(0), Scalar(bin_count - 1)), is_inside, bin_count, {})
      .to(x.dtype());
}

// ---- Between edges. The last dimension of `points` holds the coordinates. ----

void check_points(const Tensor& points, int64_t axes) {
  check_dtype(points.dtype(), floating_dtypes);
  require_rank("self", points, 2, KR_MAX_DIMS);
  if (axes != points.size(-1)) {
    fail(ErrorKind::value, "expected bins for each coordinate of ", points, ", got them for ",
         axes);
  }
}

std::vector<Tensor> equal_edges(const Tensor& points, IntList bin_counts, MaybeRange bounds) {
  check_points(points, bin_counts.length());
  if (bounds && bounds->size() != 2 * bin_counts.size()) {
    fail(ErrorKind::value, "expected a range of ", 2 * bin_counts.size(), " numbers, got ",
         bounds->size());
  }
  std::vector<Tensor> edges;
  for (int64_t axis = 0; axis < bin_counts.length(); ++axis) {
    const Range range = checked_range(bounds ? Range{(*bounds)[2 * axis], (*bounds)[2 * axis + 1]}
                                             : range_of(select(points, -1, axis), {0, 1}),
                                      bin_counts[axis], 0.5);
    edges.push_back(
        linspace(range.low, range.high, bin_counts[axis] + 1, points.dtype(), points.device()));
  }
  return edges;
}

// A bin holds its lower edge, and the last its upper edge too.
Tensor count_between(const Tensor& points, TensorList edges, const Tensor& weights, bool density) {
  check_points(points, edges.length());
  const IntList batch = points.sizes().first(points.dim() - 1);
  require_same_dtype("weight", weights, "self", points);
  require_sizes("weight", weights, batch);

  Dims sizes;
  Tensor bins = zeros(batch, DType::int64, points.device());
  Tensor is_inside = ones(batch, DType::boolean, points.device());
  for (const Tensor& axis : edges) {
    require_same_dtype("bins", axis, "self", points);
    if (axis.dim() != 1 || axis.numel() < 2) {
      fail(ErrorKind::value, "bins must be a vector of at least 2 edges, got ", axis);
    }
    const Tensor values = select(points, -1, sizes.length());
    sizes.push_back(axis.numel() - 1);
    bins = bins * sizes.back() + bucketize(values, slice(axis, 0, 1, -1), false, true);
    is_inside = is_inside & (values >= select(axis, 0, 0)) & (values <= select(axis, 0, -1));
  }
  const Tensor flat_weights = weights ? flatten(weights) : weights;
  Tensor counts =
      view(totals_inside(flatten(bins), flatten(is_inside), product(sizes), flat_weights), sizes)
          .to(widened(points.dtype()));
  if (density) {
    counts = counts / sum(counts);
    for (int64_t axis = 0; axis < edges.length(); ++axis) {
      counts = counts / laid_along(diff(edges[axis]), axis, counts);
    }
  }
  return counts.to(points.dtype());
}

using Histogram = std::tuple<Tensor, Tensor>;
using JointHistogram = std::tuple<Tensor, std::vector<Tensor>>;

Tensor as_points(const Tensor& x) { return reshape(x, {x.numel(), 1}); }

Histogram by_edges(const Tensor& x, const Tensor& edges, const Tensor& weights, bool density) {
  require_sizes("weight", weights, x.sizes());
  return {count_between(as_points(x), {edges}, weights ? flatten(weights) : weights, density),
          clone(edges)};
}

Histogram by_count(const Tensor& x, int64_t bin_count, MaybeRange bounds, const Tensor& weights,
                   bool density) {
  return by_edges(x, equal_edges(as_points(x), {bin_count}, bounds)[0], weights, density);
}

JointHistogram joint_by_edges(const Tensor& points, TensorList edges, MaybeRange /*bounds*/,
                              const Tensor& weights, bool density) {
  return {count_between(points, edges, weights, density), {edges.begin(), edges.end()}};
}

JointHistogram joint_by_counts(const Tensor& points, IntList bin_counts, MaybeRange bounds,
                               const Tensor& weights, bool density) {
  return joint_by_edges(points, equal_edges(points, bin_counts, bounds), bounds, weights, density);
}

JointHistogram joint_by_count(const Tensor& points, int64_t bin_count, MaybeRange bounds,
                              const Tensor& weights, bool density) {
  return joint_by_counts(points, Dims::filled(points.size(-1), bin_count), bounds, weights,
                         density);
}

}  // namespace

void declare_histograms(Declarations& ops) {
  ops.composite("bincount(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor",
                count_values)
      .data_dependent();
  ops.composite("histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor",
                count_in_equal_bins)
      .with_out("out");
  ops.composite(
         "histogram.bins_tensor(Tensor self, Tensor bins, *, Tensor? weight=None, bool "
         "density=False) -> (Tensor hist, Tensor bin_edges)",
         by_edges)
      .with_out("bins_tensor_out");
  ops.composite(
         "histogram.bin_ct(Tensor self, int bins=100, *, float[]? range=None, Tensor? weight=None, "
         "bool density=False) -> (Tensor hist, Tensor bin_edges)",
         by_count)
      .with_out("bin_ct_out");
  ops.composite(
      "histogramdd(Tensor self, int[] bins, float[]? range=None, Tensor? weight=None, bool "
      "density=False) -> (Tensor hist, Tensor[] bin_edges)",
      joint_by_counts);
  ops.composite(
      "histogramdd.int_bins(Tensor self, int bins, float[]? range=None, Tensor? weight=None, bool "
      "density=False) -> (Tensor hist, Tensor[] bin_edges)",
      joint_by_count);
  ops.composite(
      "histogramdd.TensorList_bins(Tensor self, Tensor[] bins, float[]? range=None, Tensor? "
      "weight=None, bool density=False) -> (Tensor hist, Tensor[] bin_edges)",
      joint_by_edges);
}

}  // namespace keyrail::aten
