// Pooling in three dimensions: each plane by itself, and then along the depth.
#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/requirements.hpp"

#include <keyrail/window.hpp>

namespace keyrail::aten {
namespace {

// One argument, as those of the two poolings.
struct Split {
  // `neutral` is the value that leaves a dimension alone.
  Split(std::string_view name, IntList list, int64_t neutral)
      : of_plane{detail::along_axis(name, list, 1, 3, neutral),
                 detail::along_axis(name, list, 2, 3, neutral)},
        of_depth{detail::along_axis(name, list, 0, 3, neutral), neutral} {}

  int64_t operator[](size_t axis) const { return axis == 0 ? of_depth[0] : of_plane[axis - 1]; }

  Dims of_plane;
  Dims of_depth;
};

struct VolumeWindow {
  VolumeWindow(IntList sizes, IntList steps, IntList margins, IntList gaps = {1})
      : kernel("the kernel size", sizes, 1),
        stride("stride", steps.empty() ? sizes : steps, 1),
        padding("padding", margins, 0),
        dilation("dilation", gaps, 1) {}

  Split kernel;
  Split stride;
  Split padding;
  Split dilation;
};

// [volumes, depth, height, width]
Tensor as_planes(const Tensor& self) {
  require_rank("self", self, 4, 5);
  check_image(self, 4);
  return flatten(self, 0, -4);
}

// [volumes, 1, depth, height * width]
Tensor as_columns(const Tensor& planes) { return unsqueeze(flatten(planes, -2), 1); }

Tensor as_volumes(const Tensor& columns, const Tensor& planes, const Tensor& self) {
  Dims sizes(self.sizes().first(self.dim() - 3));
  sizes.push_back(columns.size(2));
  sizes.push_back(planes.size(2));
  sizes.push_back(planes.size(3));
  return reshape(columns, sizes);
}

std::tuple<Tensor, Tensor> maxima_with_indices(const Tensor& self, IntList kernel, IntList stride,
                                               IntList padding, IntList dilation, bool ceil_mode) {
  const VolumeWindow window(kernel, stride, padding, dilation);
  const auto pool = [&](const Tensor& x, Dims Split::*part) {
    return max_pool2d_with_indices(x, window.kernel.*part, window.stride.*part,
                                   window.padding.*part, window.dilation.*part, ceil_mode);
  };
  const auto [planes, in_plane] = pool(as_planes(self), &Split::of_plane);
  const auto [columns, in_columns] = pool(as_columns(planes), &Split::of_depth);

  // A dilated window can miss the input altogether, and then names a place beyond it.
  const Tensor depth = div(in_columns, columns.size(3), "floor");
  const Tensor indices = depth * (self.size(-2) * self.size(-1)) +
                         gather(as_columns(in_plane), 2, minimum(depth, self.size(-3) - 1));
  return {as_volumes(columns, planes, self), as_volumes(indices, planes, self)};
}

Tensor maxima(const Tensor& self, IntList kernel, IntList stride, IntList padding, IntList dilation,
              bool ceil_mode) {
  const VolumeWindow window(kernel, stride, padding, dilation);
  const auto pool = [&](const Tensor& x, Dims Split::*part) {
    return max_pool2d(x, window.kernel.*part, window.stride.*part, window.padding.*part,
                      window.dilation.*part, ceil_mode);
  };
  const Tensor planes = pool(as_planes(self), &Split::of_plane);
  return as_volumes(pool(as_columns(planes), &Split::of_depth), planes, self);
}

// How many taps of each window lie in the input, or in that and its padding.
Tensor tap_counts(const VolumeWindow& window, const Tensor& self, const Tensor& pooled,
                  bool with_padding) {
  Tensor counts;
  for (int64_t axis = 0; axis < 3; ++axis) {
    const int64_t margin = with_padding ? window.padding[axis] : 0;
    const Tensor numbers = arange(pooled.size(axis - 3), DType::int64, self.device());
    const Tensor begin = numbers * window.stride[axis] - window.padding[axis];
    const Tensor along = minimum(begin + window.kernel[axis], self.size(axis - 3) + margin) -
                         maximum(begin, -margin);
    counts = counts ? unsqueeze(counts, -1) * along : along;
  }
  return counts;
}

Tensor averages(const Tensor& self, IntList kernel, IntList stride, IntList padding, bool ceil_mode,
                bool count_include_pad, std::optional<int64_t> divisor_override) {
  if (divisor_override == 0) {
    fail(ErrorKind::value, "divisor_override must not be 0");
  }
  const VolumeWindow window(kernel, stride, padding);
  const auto pool = [&](const Tensor& x, Dims Split::*part) {
    return avg_pool2d(x, window.kernel.*part, window.stride.*part, window.padding.*part, ceil_mode,
                      true, 1);
  };
  const Tensor planes = pool(widened(as_planes(self)), &Split::of_plane);
  const Tensor sums = as_volumes(pool(as_columns(planes), &Split::of_depth), planes, self);
  const Tensor divisor = divisor_override ? new_full(self, {}, *divisor_override, DType::int64)
                                          : tap_counts(window, self, sums, count_include_pad);
  return is_floating(self.dtype()) ? (sums / divisor).to(self.dtype())
                                   : div(sums, divisor, "trunc");
}

}  // namespace

void declare_volume_pooling(Declarations& ops) {
  ops.composite(
         "max_pool3d_with_indices(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] "
         "padding=0, int[3] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
         maxima_with_indices)
      .with_out("out", {"out", "indices"});
  ops.composite(
      "max_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] "
      "dilation=1, bool ceil_mode=False) -> Tensor",
      maxima);
  ops.composite(
         "avg_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, bool "
         "ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
         averages)
      .with_out("out");
}

}  // namespace keyrail::aten
