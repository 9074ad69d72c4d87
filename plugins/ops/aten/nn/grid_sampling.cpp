// Sampling an image at the points of a grid, whose coordinates run from -1 to 1, width first.
// As in PyTorch's CPU kernel, 16-bit floats are rounded at each step.
#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/requirements.hpp"

#include <keyrail/window.hpp>

namespace keyrail::aten {
namespace {

// Numbered as in PyTorch.
enum class Blend : int64_t { linear, nearest, cubic };
enum class Outside : int64_t { zeros, border, reflection };

// One element along an axis, or in the whole image, for each point. All are [batch, 1, points].
struct Tap {
  Tensor offset;
  Tensor is_inside;
  Tensor weight;
};

struct Axis {
  int64_t size;
  Outside outside;
  bool align_corners;

  Tensor position_of(const Tensor& coordinate) const {
    const auto extent = static_cast<double>(align_corners ? size - 1 : size);
    const Tensor from_edge = (coordinate + 1) * (extent / 2);
    return align_corners ? from_edge : from_edge - 0.5;
  }

  Tensor reflected(const Tensor& position) const {
    const int64_t period = 2 * (align_corners ? size - 1 : size);
    const double margin = align_corners ? 0 : 0.5;
    const Tensor distance = abs(position + margin);
    const Tensor phase = distance - trunc(distance / period) * period;
    return minimum(phase, period - phase) - margin;
  }

  // A position that is not a number becomes 0.
  Tensor brought_inside(const Tensor& position) const {
    if (outside == Outside::zeros) {
      return position;
    }
    const Tensor near = outside == Outside::reflection ? reflected(position) : position;
    return where(near > 0, minimum(near, size - 1), 0);
  }

  Tap tap(const Tensor& whole_position, int64_t shift, const Tensor& weight) const {
    const Tensor wide = widened(whole_position);
    const Tensor index = where(abs(wide) <= INT32_MAX, wide, -INT32_MAX).to(DType::int64) + shift;
    const Tensor is_inside = (index >= 0) & (index < size);
    return {where(is_inside, index, 0), is_inside, weight};
  }
};

// Keys's cubic with a slope of -0.75, at distances up to 1 and from 1 to 2.
Tensor near_weight(const Tensor& x) { return (1.25 * x - 2.25) * x * x + 1; }
Tensor far_weight(const Tensor& x) { return ((-0.75 * x + 3.75) * x - 6) * x + 3; }

std::vector<Tap> taps_along(const Axis& axis, Blend blend, const Tensor& coordinate) {
  const Tensor unbounded = axis.position_of(coordinate);
  const Tensor position = blend == Blend::cubic ? unbounded : axis.brought_inside(unbounded);
  if (blend == Blend::nearest) {
    return {axis.tap(round(position), 0, {})};
  }
  const Tensor below = floor(position);
  const Tensor fraction = position - below;
  if (blend == Blend::linear) {
    return {axis.tap(below, 0, 1 - fraction), axis.tap(below, 1, fraction)};
  }
  const auto tap = [&](int64_t shift, const Tensor& weight) {
    return axis.tap(axis.brought_inside(below + shift), 0, weight);
  };
  return {tap(-1, far_weight(fraction + 1)), tap(0, near_weight(fraction)),
          tap(1, near_weight(1 - fraction)), tap(2, far_weight(2 - fraction))};
}

// `inner` is along the axis after those of `outer`, which has `size` elements.
Tap crossed(const Tap& outer, const Tap& inner, int64_t size) {
  return {outer.offset * size + inner.offset, outer.is_inside & inner.is_inside,
          outer.weight ? outer.weight * inner.weight : inner.weight};
}

// `planes` is [batch, channels, elements].
Tensor weighted_sum(const Tensor& planes, const std::vector<Tap>& taps) {
  Tensor total;
  for (const Tap& tap : taps) {
    const Tensor found = gather(planes, 2, expand(tap.offset, {-1, planes.size(1), -1}));
    const Tensor value = where(tap.is_inside, found, 0);
    const Tensor share = tap.weight ? mul_(value, tap.weight) : value;
    total = total ? add_(total, share) : share;
  }
  return total;
}

// Blends each row of taps by itself, and then the rows.
Tensor sum_by_rows(const Tensor& planes, const std::vector<Tap>& rows,
                   const std::vector<Tap>& columns, int64_t width) {
  Tensor total;
  for (const Tap& row : rows) {
    std::vector<Tap> taps;
    taps.reserve(columns.size());
    for (const Tap& column : columns) {
      taps.push_back(crossed({row.offset, row.is_inside, {}}, column, width));
    }
    const Tensor share = mul_(weighted_sum(planes, taps), row.weight);
    total = total ? add_(total, share) : share;
  }
  return total;
}

Dims sampled_sizes(const Tensor& input, const Tensor& grid) {
  Dims sizes(grid.sizes().first(grid.dim() - 1));
  sizes.insert(1, input.size(1));
  return sizes;
}

template <int64_t rank>
void sampled_shape(Shapes& out, const Tensor& input, const Tensor& grid, int64_t blend,
                   int64_t outside, bool /*align_corners*/) {
  require_rank("input", input, rank + 2);
  require_rank("grid", grid, rank + 2);
  require_floating("input", input);
  require_same_dtype("grid", grid, "input", input);
  check_image(input, rank);
  if (grid.size(0) != input.size(0) || grid.size(-1) != rank) {
    fail(ErrorKind::value, "grid must have the batch size of the input ", input,
         " and a last size of ", rank, ", got ", grid);
  }
  const int64_t last_blend = rank == 2 ? 2 : 1;
  if (blend < 0 || blend > last_blend || outside < 0 || outside > 2) {
    fail(ErrorKind::value, "interpolation_mode must be from 0 to ", last_blend,
         " and padding_mode from 0 to 2, got ", blend, " and ", outside);
  }
  out.add(sampled_sizes(input, grid), input.dtype());
}

Tensor sampled(const Tensor& input, const Tensor& grid, int64_t blend, int64_t outside,
               bool align_corners) {
  const Tensor planes = flatten(input, 2);
  const Tensor points = unsqueeze(flatten(grid, 1, -2), 1);
  const auto taps_in = [&](int64_t d) {
    return taps_along({input.size(d), Outside{outside}, align_corners}, Blend{blend},
                      select(points, -1, input.dim() - 1 - d));
  };

  std::vector<Tap> taps = taps_in(2);
  if (Blend{blend} == Blend::cubic) {
    return view(sum_by_rows(planes, taps, taps_in(3), input.size(3)), sampled_sizes(input, grid));
  }
  for (int64_t d = 3; d < input.dim(); ++d) {
    const std::vector<Tap> inner_taps = taps_in(d);
    for (const Tap& outer : std::exchange(taps, {})) {
      for (const Tap& inner : inner_taps) {
        taps.push_back(crossed(outer, inner, input.size(d)));
      }
    }
  }
  return view(weighted_sum(planes, taps), sampled_sizes(input, grid));
}

Tensor sampled_in_any_rank(const Tensor& input, const Tensor& grid, int64_t blend, int64_t outside,
                           bool align_corners) {
  require_rank("input", input, 4, 5);
  return input.dim() == 4 ? grid_sampler_2d(input, grid, blend, outside, align_corners)
                          : grid_sampler_3d(input, grid, blend, outside, align_corners);
}

// The grid that `theta` maps the centres of an image's elements to.
Tensor affine_grid(const Tensor& theta, IntList size, bool align_corners) {
  const int64_t rank = size.length() - 2;
  if (rank != 2 && rank != 3) {
    fail(ErrorKind::value, "size must be that of a 4-d or 5-d image, got ", size);
  }
  require_floating("theta", theta);
  require_sizes("theta", theta, {size[0], rank, rank + 1});
  const Tensor map = widened(theta);
  Dims per_image = Dims::filled(rank + 2, 1);
  per_image[0] = size[0];
  per_image.back() = rank;
  const auto column = [&](int64_t i) { return reshape(select(map, 2, i), per_image); };

  Tensor grid = column(rank);
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t count = detail::along_axis("size", size.subspan(2), rank - 1 - i, rank, 1);
    const int64_t extent = align_corners && count > 1 ? count - 1 : count;
    const Tensor centres = arange(1 - count, count, 2, map.dtype(), map.device()) / extent;
    Dims spread = Dims::filled(i + 2, 1);
    spread[0] = count;
    grid = grid + view(centres, spread) * column(i);
  }
  return grid.to(theta.dtype());
}

}  // namespace

void declare_grid_sampling(Declarations& ops) {
  ops.composite(
      "grid_sampler(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool "
      "align_corners) -> Tensor",
      sampled_in_any_rank);
  ops.composite(
         "grid_sampler_2d(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, "
         "bool align_corners) -> Tensor",
         sampled)
      .shape(sampled_shape<2>)
      .with_out("out");
  ops.composite(
         "grid_sampler_3d(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, "
         "bool align_corners) -> Tensor",
         sampled)
      .shape(sampled_shape<3>)
      .with_out("out");
  ops.composite("affine_grid_generator(Tensor theta, SymInt[] size, bool align_corners) -> Tensor",
                affine_grid);
}

}  // namespace keyrail::aten
