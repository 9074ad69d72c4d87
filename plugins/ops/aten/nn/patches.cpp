// Moving elements between an image's spatial dimensions and its channels.
#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/requirements.hpp"

#include <keyrail/window.hpp>

namespace keyrail::aten {
namespace {

Window patch_window(IntList kernel, IntList dilation, IntList padding, IntList stride) {
  detail::along_axis("stride", stride, 0, 2, 1);  // It has no default here.
  return Window::of_pooling(kernel, stride, padding, dilation);
}

// A view of [..., kernel rows, kernel columns, windows down, windows across].
Tensor patches_of(const Tensor& padded, const Window& window) {
  Tensor patches = padded;
  for (int64_t axis = 0; axis < 2; ++axis) {
    const WindowAxis& along = window[axis];
    const int64_t dim = padded.dim() - 2 + axis;
    if (padded.size(dim) < along.extent()) {
      fail(ErrorKind::value, "the window spans ", along.extent(),
           " positions, but the padded image has only ", padded.size(dim));
    }
    patches = slice(unfold(patches, dim, along.extent(), along.stride), -1, 0, std::nullopt,
                    along.dilation);
  }
  return transpose(transpose(patches, -4, -2), -3, -1);
}

// A negative `sign` removes the padding.
Tensor with_padding(const Tensor& x, const Window& window, int64_t sign) {
  const int64_t rows = sign * window[0].padding;
  const int64_t columns = sign * window[1].padding;
  return constant_pad_nd(x, {columns, columns, rows, rows});
}

Tensor to_columns(const Tensor& self, IntList kernel, IntList dilation, IntList padding,
                  IntList stride) {
  require_rank("self", self, 3, 4);
  check_image(self, 3);
  const Window window = patch_window(kernel, dilation, padding, stride);
  const Tensor patches = patches_of(with_padding(self, window, 1), window).contiguous();
  return flatten(flatten(patches, -2), -4, -2);
}

// Where patches overlap, their elements are added.
Tensor from_columns(const Tensor& self, IntList output_size, IntList kernel, IntList dilation,
                    IntList padding, IntList stride) {
  require_rank("self", self, 2, 3);
  const Window window = patch_window(kernel, dilation, padding, stride);
  const Dims padded = {
      detail::along_axis("output_size", output_size, 0, 2, 1) + 2 * window[0].padding,
      detail::along_axis("output_size", output_size, 1, 2, 1) + 2 * window[1].padding};
  const Tensor places =
      patches_of(view(arange(product(padded), DType::int64, self.device()), padded), window);
  const int64_t taps = places.size(0) * places.size(1);
  const int64_t windows = places.size(2) * places.size(3);
  if (self.size(-2) == 0 || self.size(-2) % taps != 0 || self.size(-1) != windows) {
    fail(ErrorKind::value, "self must have a multiple of ", taps,
         " rows, and a column for each of ", windows, " windows, got ", self);
  }

  const Tensor shares = flatten(unflatten(self, -2, {self.size(-2) / taps, taps}), -2);
  Dims sizes = shares.sizes();
  sizes.back() = product(padded);
  const Tensor sums = index_add(new_zeros(self, sizes), -1, flatten(places), shares);
  return with_padding(unflatten(sums, -1, padded), window, -1);
}

// `size` / `divisor`
int64_t parts_of(std::string_view what, int64_t size, int64_t divisor, const Tensor& self) {
  if (divisor < 1 || size % divisor != 0) {
    fail(ErrorKind::value, "the ", what, " of ", self, " cannot be divided by ", divisor);
  }
  return size / divisor;
}

// Splits the last three dimensions into five, reorders those and merges them into `merged`.
Tensor regrouped(const Tensor& self, IntList split, IntList order, IntList merged) {
  const IntList batch = self.sizes().first(self.dim() - 3);
  Dims split_sizes = split;
  split_sizes.insert(0, product(batch));
  Dims sizes = batch;
  for (const int64_t size : merged) {
    sizes.push_back(size);
  }
  return view(clone(permute(reshape(self, split_sizes), order), MemoryFormat::contiguous), sizes);
}

void check_factor(const Tensor& self, int64_t factor) {
  require_rank("self", self, 3, KR_MAX_DIMS);
  if (factor < 1 || factor > INT32_MAX) {
    fail(ErrorKind::value, "the factor must be from 1 to ", INT32_MAX, ", got ", factor);
  }
}

Tensor channels_to_pixels(const Tensor& self, int64_t factor) {
  check_factor(self, factor);
  const int64_t channels = parts_of("channels", self.size(-3), factor * factor, self);
  const int64_t height = self.size(-2);
  const int64_t width = self.size(-1);
  return regrouped(self, {channels, factor, factor, height, width}, {0, 1, 4, 2, 5, 3},
                   {channels, product({height, factor}), product({width, factor})});
}

Tensor pixels_to_channels(const Tensor& self, int64_t factor) {
  check_factor(self, factor);
  const int64_t channels = self.size(-3);
  const int64_t height = parts_of("height", self.size(-2), factor, self);
  const int64_t width = parts_of("width", self.size(-1), factor, self);
  return regrouped(self, {channels, height, factor, width, factor}, {0, 1, 3, 5, 2, 4},
                   {product({channels, factor, factor}), height, width});
}

Tensor interleave_groups(const Tensor& self, int64_t groups) {
  require_rank("self", self, 3, KR_MAX_DIMS);
  const Tensor grouped =
      unflatten(self, 1, {groups, parts_of("channels", self.size(1), groups, self)});
  return view(clone(transpose(grouped, 1, 2), MemoryFormat::contiguous), self.sizes());
}

}  // namespace

void declare_patches(Declarations& ops) {
  ops.composite(
         "im2col(Tensor self, int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride) "
         "-> Tensor",
         to_columns)
      .with_out("out");
  ops.composite(
         "col2im(Tensor self, SymInt[2] output_size, int[2] kernel_size, int[2] dilation, int[2] "
         "padding, int[2] stride) -> Tensor",
         from_columns)
      .with_out("out");
  ops.composite("pixel_shuffle(Tensor self, int upscale_factor) -> Tensor", channels_to_pixels);
  ops.composite("pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor", pixels_to_channels);
  ops.composite("channel_shuffle(Tensor self, SymInt groups) -> Tensor", interleave_groups);
  ops.alias("native_channel_shuffle(Tensor self, SymInt groups) -> Tensor", "channel_shuffle");
}

}  // namespace keyrail::aten
