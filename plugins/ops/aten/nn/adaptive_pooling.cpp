// Pooling whose windows follow from the size of the output: adaptive and fractional.
#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/requirements.hpp"

#include <keyrail/window.hpp>

#include <numeric>

namespace keyrail::aten {
namespace {

using WithIndices = std::tuple<Tensor, Tensor>;

Dims adaptive_sizes(const Tensor& self, IntList output_size, int64_t rank) {
  require_rank("self", self, rank + 1, rank + 2);
  check_image(self, rank);
  require_floating("self", self);
  Dims sizes(self.sizes().first(self.dim() - rank));
  for (int64_t axis = 0; axis < rank; ++axis) {
    sizes.push_back(detail::along_axis("output_size", output_size, axis, rank, 0));
  }
  return sizes;
}

// Bin i runs from floor(i * size / count) to ceil((i + 1) * size / count).
struct Bins {
  Bins(int64_t size, int64_t count, Device device) {
    const Tensor numbers = unsqueeze(arange(count, DType::int64, device), 1);
    const int64_t widest = (size + 2 * count - std::gcd(size, count) - 1) / count;
    const Tensor begin = div(numbers * size, count, "floor");
    const Tensor end = div((numbers + 1) * size + (count - 1), count, "floor");
    const Tensor taps = begin + arange(widest, DType::int64, device);
    is_inside = taps < end;
    positions = minimum(taps, end - 1);
  }

  // Both are [count, widest]. A narrower bin repeats its last position.
  Tensor is_inside;
  Tensor positions;
};

// ---- Averages ----

void plane_means_shape(Shapes& out, const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size, 2);
  if (self.dim() == 3) {
    out.decline();
    return;
  }
  add_image(out, sizes, self.dtype(), self);
}

// Along the last of four dimensions.
Tensor bin_means(const Tensor& x, int64_t count) {
  const Bins bins(x.size(-1), count, x.device());
  const Tensor values = index(x, {Tensor(), Tensor(), Tensor(), bins.positions});
  return sum(where(bins.is_inside, values, 0), {-1}) / sum(bins.is_inside, {-1});
}

Tensor plane_means(const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size, 2);
  if (product(sizes) == 0) {
    return new_empty(self, sizes);
  }
  if (self.size(2) % sizes[2] == 0 && self.size(3) % sizes[3] == 0) {
    return avg_pool2d(self, {self.size(2) / sizes[2], self.size(3) / sizes[3]});
  }
  const Tensor rows = bin_means(transpose(widened(self), 2, 3), sizes[2]);
  return bin_means(transpose(rows, 2, 3), sizes[3]).to(self.dtype());
}

// Each plane, and then the depth.
Tensor volume_means(const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size, 3);
  if (product(sizes) == 0) {
    return new_empty(self, sizes);
  }
  const IntList spatial = IntList(sizes).last(3);
  const Tensor planes = _adaptive_avg_pool2d(flatten(widened(self), 0, -4), spatial.last(2));
  const Tensor columns = flatten(planes, -2);
  return reshape(_adaptive_avg_pool2d(columns, {spatial[0], columns.size(-1)}), sizes)
      .to(self.dtype());
}

template <int64_t rank>
Tensor means_or_global_mean(const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size, rank);
  if (product(IntList(sizes).last(rank)) == 1) {
    const Dims spatial_dims = {-3, -2, -1};
    return mean(self, IntList(spatial_dims).last(rank), true);
  }
  return rank == 2 ? _adaptive_avg_pool2d(self, output_size)
                   : _adaptive_avg_pool3d(self, output_size);
}

Tensor line_means(const Tensor& self, IntList output_size) {
  return squeeze(adaptive_avg_pool2d(as_plane(self), with_height(1, output_size)), -2);
}

// ---- Maxima ----

// For each spatial dimension, `windows` has positions as [..., count, taps], where the leading
// sizes broadcast to those of `self`. Laid side by side, the windows are those of a plain pooling.
WithIndices maxima_of(const Tensor& self, TensorList windows) {
  const int64_t rank = windows.length();
  const int64_t first = self.dim() - rank;
  Dims kernel;
  Dims sizes(self.sizes().first(first));
  Tensor places;
  for (int64_t axis = 0; axis < rank; ++axis) {
    Tensor along = flatten(windows[axis], -2);
    kernel.push_back(windows[axis].size(-1));
    sizes.push_back(along.size(-1));
    for (int64_t outer = 0; outer < axis; ++outer) {
      along = unsqueeze(along, -2);
    }
    places = places ? unsqueeze(places, -1) * self.size(first + axis) + along : along;
  }
  places = flatten(expand(places, sizes), first);

  const Tensor taps = view(gather(flatten(self, first), -1, places), sizes);
  const auto [values, winners] =
      rank == 2 ? max_pool2d_with_indices(taps, kernel) : max_pool3d_with_indices(taps, kernel);
  return {values, view(gather(places, -1, flatten(winners, first)), values.sizes())};
}

WithIndices no_maxima(const Tensor& self, IntList sizes) {
  return {new_empty(self, sizes), new_empty(self, sizes, DType::int64)};
}

template <int64_t rank>
WithIndices bin_maxima(const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size, rank);
  if (product(sizes) == 0) {
    return no_maxima(self, sizes);
  }
  std::vector<Tensor> windows;
  for (int64_t d = self.dim() - rank; d < self.dim(); ++d) {
    windows.push_back(Bins(self.size(d), sizes[d], self.device()).positions);
  }
  return maxima_of(self, windows);
}

WithIndices line_maxima(const Tensor& self, IntList output_size) {
  const auto [values, indices] = adaptive_max_pool2d(as_plane(self), with_height(1, output_size));
  return {squeeze(values, -2), squeeze(indices, -2)};
}

// Graham's pseudorandom sequence, from a `phase` in [0, 1). The last window ends with the input.
Tensor fractional_windows(int64_t size, int64_t taps, int64_t count, const Tensor& phase) {
  if (count + taps - 1 > size) {
    fail(ErrorKind::value, count, " windows of ", taps, " do not fit in a size of ", size);
  }
  const int64_t last = size - taps;
  const double step = count > 1 ? static_cast<double>(last) / static_cast<double>(count - 1) : 0;
  const Tensor numbers = arange(count, DType::int64, phase.device());
  const Tensor starts =
      ((numbers + phase) * step).to(DType::int64) - (phase * step).to(DType::int64);
  return unsqueeze(where(numbers < count - 1, minimum(starts, last), last), -1) +
         arange(taps, DType::int64, phase.device());
}

template <int64_t rank>
WithIndices fractional_maxima(const Tensor& self, IntList kernel, IntList output_size,
                              const Tensor& samples) {
  const Dims sizes = adaptive_sizes(self, output_size, rank);
  const bool batched = self.dim() == rank + 2;
  require_same_dtype("random_samples", samples, "self", self);
  require_sizes("random_samples", samples,
                {batched ? self.size(0) : 1, self.size(-rank - 1), rank});
  if (product(sizes) == 0) {
    return no_maxima(self, sizes);
  }
  const Tensor phases = batched ? samples : squeeze(samples, 0);
  std::vector<Tensor> windows;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t d = self.dim() - rank + axis;
    // In two dimensions the samples are for the width first.
    const Tensor phase = narrow(phases, -1, rank == 2 ? 1 - axis : axis, 1);
    const int64_t taps = detail::along_axis("the kernel size", kernel, axis, rank, 1);
    windows.push_back(fractional_windows(self.size(d), taps, sizes[d], widened(phase)));
  }
  return maxima_of(self, windows);
}

}  // namespace

void declare_adaptive_pooling(Declarations& ops) {
  ops.composite("_adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor", plane_means)
      .shape(plane_means_shape)
      .adapter(with_batch)
      .with_out("out");
  ops.composite("_adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor", volume_means)
      .with_out("out");
  ops.composite("adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor", line_means)
      .with_out("out");
  ops.composite("adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor",
                means_or_global_mean<2>)
      .with_out("out");
  ops.composite("adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor",
                means_or_global_mean<3>)
      .with_out("out");

  ops.composite("adaptive_max_pool1d(Tensor self, int[1] output_size) -> (Tensor, Tensor)",
                line_maxima);
  ops.composite("adaptive_max_pool2d(Tensor self, int[2] output_size) -> (Tensor, Tensor)",
                bin_maxima<2>)
      .with_out("out", {"out", "indices"});
  ops.composite("adaptive_max_pool3d(Tensor self, int[3] output_size) -> (Tensor, Tensor)",
                bin_maxima<3>)
      .with_out("out", {"out", "indices"});
  ops.composite(
         "fractional_max_pool2d(Tensor self, int[2] kernel_size, int[2] output_size, Tensor "
         "random_samples) -> (Tensor, Tensor)",
         fractional_maxima<2>)
      .with_out("output", {"output", "indices"});
  ops.composite(
         "fractional_max_pool3d(Tensor self, int[3] kernel_size, int[3] output_size, Tensor "
         "random_samples) -> (Tensor, Tensor)",
         fractional_maxima<3>)
      .with_out("output", {"output", "indices"});
}

}  // namespace keyrail::aten
