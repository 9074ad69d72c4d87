// Resizing, one spatial dimension at a time.
//
// Every operator here takes an image, the new sizes, `align_corners` unless it picks the nearest
// element, and last a factor for each spatial dimension. A `.vec` form has one list of factors.
#include "declarations.hpp"
#include "nn/images.hpp"
#include "nn/resampling.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <keyrail/window.hpp>

#include <algorithm>

namespace keyrail::aten {
namespace {

bool blends(const Call& call) { return call.args()[2].kind == KR_KIND_BOOL; }
size_t first_factor(const Call& call) { return blends(call) ? 3 : 2; }

void resized_shape(Shapes& out) {
  const Tensor& self = out.arg<Tensor>(0);
  const IntList new_sizes = out.arg<IntList>(1);
  const auto rank = static_cast<int64_t>(out.args().size() - first_factor(out));
  require_rank("self", self, rank + 2);
  check_image(self, rank + 1);
  if (blends(out) && self.dtype() != DType::uint8) {
    require_floating("self", self);
  }
  if (new_sizes.length() != rank) {
    fail(ErrorKind::value, "output_size must have ", rank, " sizes, got ", new_sizes);
  }
  Dims sizes = {self.size(0), self.size(1)};
  for (int64_t axis = 0; axis < rank; ++axis) {
    sizes.push_back(detail::along_axis("output_size", new_sizes, axis, rank, 1));
  }
  add_image(out, sizes, self.dtype(), self);
}

// In the dtype of x.
Tensor weighted_sum(const Tensor& x, int64_t dim, const Resizing& axis, const Taps& taps) {
  const bool reads_zero = std::ranges::find(taps.sources, axis.size) != taps.sources.end();
  const Tensor table = reads_zero ? cat({x, zeros_like(narrow(x, dim, 0, 1))}, dim) : x;
  const auto by_tap = [&](const Tensor& flat) {
    return unbind(t(view(flat, {axis.new_size, taps.count})).contiguous().to(x.device()));
  };
  const std::vector<Tensor> sources = by_tap(Tensor::of<int64_t>(taps.sources));
  const std::vector<Tensor> weights = by_tap(Tensor::of<double>(taps.weights).to(x.dtype()));
  Dims along_dim = Dims::filled(x.dim() - dim, 1);
  along_dim[0] = axis.new_size;

  Tensor total;
  for (int64_t tap = 0; tap < taps.count; ++tap) {
    const Tensor share =
        mul_(index_select(table, dim, sources[tap]), view(weights[tap], along_dim));
    total = total ? add_(total, share) : share;
  }
  return total;
}

Tensor resized_along(Filter filter, const Tensor& x, int64_t dim, const Resizing& axis) {
  if (filter == Filter::nearest || filter == Filter::nearest_exact) {
    const Taps taps = taps_of(filter, axis, DType::float32);
    return index_select(x, dim, Tensor::of<int64_t>(taps.sources).to(x.device()));
  }
  if (x.dtype() != DType::uint8) {
    return weighted_sum(x, dim, axis, taps_of(filter, axis, x.dtype()));
  }
  Taps taps = taps_of(filter, axis, DType::float64);
  const int64_t one = to_fixed_point(taps);
  const Tensor total = weighted_sum(x.to(DType::int32), dim, axis, taps);
  return minimum(maximum(div(total + one / 2, one, "floor"), 0), UINT8_MAX).to(DType::uint8);
}

// A factor may be other than the ratio of the sizes. These are the cases where PyTorch ignores it.
bool ignores_factor(Filter filter, const Tensor& self, const Resizing& axis) {
  const bool is_kept = axis.new_size == axis.size;
  switch (filter) {
    case Filter::nearest:
      return self.dim() > 3 && (is_kept || axis.new_size == 2 * axis.size);
    case Filter::nearest_exact:
      return false;
    case Filter::cubic:
      return is_kept && self.dtype() == DType::uint8;
    default:
      return is_kept;
  }
}

Tensor resized_with(Filter filter, const Call& call) {
  const Tensor& self = call.arg<Tensor>(0);
  const IntList new_sizes = call.arg<IntList>(1);
  // With the channels last in memory, each tap copies whole pixels and the layout is kept.
  const bool by_pixels = suggested_format(self) == MemoryFormat::channels_last;
  const Tensor start = by_pixels ? movedim(self, 1, -1) : self;

  Tensor x = blends(call) ? widened(start) : start;
  for (int64_t i = new_sizes.length() - 1; i >= 0; --i) {
    Resizing axis = {.size = self.size(2 + i),
                     .new_size = new_sizes[i],
                     .factor = call.arg<std::optional<double>>(first_factor(call) + i),
                     .align_corners = blends(call) && call.arg<bool>(2)};
    if (ignores_factor(filter, self, axis)) {
      axis.factor.reset();
    }
    if (axis.new_size != axis.size || axis.factor) {
      x = resized_along(filter, x, (by_pixels ? 1 : 2) + i, axis);
    }
  }
  x = x.is(start) ? clone(x) : x.to(self.dtype());
  return by_pixels ? movedim(x, -1, 1) : x;
}

template <Filter filter>
Tensor resized(Call& call) {
  return resized_with(filter, call);
}

int64_t scaled_size(int64_t size, double factor) {
  const double scaled = static_cast<double>(size) * factor;
  if (!(scaled >= 1 && scaled <= INT32_MAX)) {
    fail(ErrorKind::value, "a size of ", size, " scaled by ", factor, " is not from 1 to ",
         INT32_MAX);
  }
  return static_cast<int64_t>(scaled);
}

// Calls the plain overload.
Results by_sizes_or_factors(Call& call) {
  const std::string_view name = call.op().name();
  const Operator plain{std::string(name.substr(0, name.find('.')))};
  const auto rank = static_cast<int64_t>(plain.arguments().size() - first_factor(call));
  const Tensor& input = call.arg<Tensor>(0);
  const auto sizes = call.arg<std::optional<IntList>>(1);
  const auto factors = call.arg<std::optional<FloatList>>(first_factor(call));
  require_rank("input", input, rank + 2);
  if (sizes.has_value() == factors.has_value()) {
    fail(ErrorKind::value, "exactly one of output_size and scale_factors must be given");
  }
  if (factors && factors->length() != rank) {
    fail(ErrorKind::value, "scale_factors must have ", rank, " factors, got ", factors->size());
  }

  std::vector<kr_value> args(call.args().begin(), call.args().end() - 1);
  Dims scaled;
  for (int64_t i = 0; factors && i < rank; ++i) {
    scaled.push_back(scaled_size(input.size(2 + i), (*factors)[i]));
    args.push_back(box((*factors)[i]));
  }
  args[1] = box(sizes.value_or(scaled));
  return plain.call_boxed(args);
}

}  // namespace

void declare_interpolation(Declarations& ops) {
  ops.composite(
         "upsample_nearest1d(Tensor self, SymInt[1] output_size, float? scales=None) -> Tensor",
         resized<Filter::nearest>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "upsample_nearest1d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> "
      "Tensor",
      by_sizes_or_factors);
  ops.composite(
         "upsample_nearest2d(Tensor self, SymInt[2] output_size, float? scales_h=None, float? "
         "scales_w=None) -> Tensor",
         resized<Filter::nearest>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
         "upsample_nearest2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> "
         "Tensor",
         by_sizes_or_factors)
      .with_out("vec_out");
  ops.composite(
         "upsample_nearest3d(Tensor self, SymInt[3] output_size, float? scales_d=None, float? "
         "scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::nearest>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "upsample_nearest3d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> "
      "Tensor",
      by_sizes_or_factors);
  ops.composite(
         "_upsample_nearest_exact1d(Tensor self, SymInt[1] output_size, float? scales=None) -> "
         "Tensor",
         resized<Filter::nearest_exact>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "_upsample_nearest_exact1d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) "
      "-> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "_upsample_nearest_exact2d(Tensor self, SymInt[2] output_size, float? scales_h=None, "
         "float? scales_w=None) -> Tensor",
         resized<Filter::nearest_exact>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "_upsample_nearest_exact2d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) "
      "-> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "_upsample_nearest_exact3d(Tensor self, SymInt[3] output_size, float? scales_d=None, "
         "float? scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::nearest_exact>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "_upsample_nearest_exact3d.vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) "
      "-> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "upsample_linear1d(Tensor self, SymInt[1] output_size, bool align_corners, float? "
         "scales=None) -> Tensor",
         resized<Filter::linear>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "upsample_linear1d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? "
      "scale_factors) -> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "upsample_bilinear2d(Tensor self, SymInt[2] output_size, bool align_corners, float? "
         "scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::linear>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
         "upsample_bilinear2d.vec(Tensor input, SymInt[]? output_size, bool align_corners, "
         "float[]? scale_factors) -> Tensor",
         by_sizes_or_factors)
      .with_out("vec_out");
  ops.composite(
         "upsample_trilinear3d(Tensor self, SymInt[3] output_size, bool align_corners, float? "
         "scales_d=None, float? scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::linear>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "upsample_trilinear3d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? "
      "scale_factors) -> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "upsample_bicubic2d(Tensor self, SymInt[2] output_size, bool align_corners, float? "
         "scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::cubic>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "upsample_bicubic2d.vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? "
      "scale_factors) -> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "_upsample_bilinear2d_aa(Tensor self, SymInt[2] output_size, bool align_corners, float? "
         "scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::wide_linear>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "_upsample_bilinear2d_aa.vec(Tensor input, SymInt[]? output_size, bool align_corners, "
      "float[]? scale_factors) -> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "_upsample_bicubic2d_aa(Tensor self, SymInt[2] output_size, bool align_corners, float? "
         "scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::wide_cubic>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "_upsample_bicubic2d_aa.vec(Tensor input, SymInt[]? output_size, bool align_corners, "
      "float[]? scale_factors) -> Tensor",
      by_sizes_or_factors);
  ops.composite(
         "_upsample_lanczos2d_aa(Tensor self, SymInt[2] output_size, bool align_corners, float? "
         "scales_h=None, float? scales_w=None) -> Tensor",
         resized<Filter::wide_lanczos>)
      .shape(resized_shape)
      .with_out("out");
  ops.composite(
      "_upsample_lanczos2d_aa.vec(Tensor input, SymInt[]? output_size, bool align_corners, "
      "float[]? scale_factors) -> Tensor",
      by_sizes_or_factors);
}

}  // namespace keyrail::aten
