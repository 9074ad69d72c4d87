// Pooling by a window that slides.
#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/requirements.hpp"

#include <keyrail/window.hpp>

namespace keyrail::aten {
namespace {

// With ceil_mode the last window may hang over the end, as long as it starts inside the input.
int64_t pooled_size(int64_t size, const WindowAxis& axis, bool ceil_mode) {
  if (axis.padding > axis.kernel / 2) {
    fail(ErrorKind::value, "padding must be at most half of the kernel size ", axis.kernel,
         ", got ", axis.padding);
  }
  const int64_t padded = size + 2 * axis.padding;
  const int64_t room = padded - axis.extent() + (ceil_mode ? axis.stride - 1 : 0);
  if (room < 0) {
    fail(ErrorKind::value, "the window spans ", axis.extent(),
         " positions, but the padded input has only ", padded);
  }
  const int64_t last = room / axis.stride;
  return ceil_mode && axis.position(last) >= size ? last : last + 1;
}

// One result for each of `dtypes`. Kernels are given a batch dimension.
void add_pooled(Shapes& out, const Tensor& self, const Window& window, bool ceil_mode,
                List<DType> dtypes) {
  require_rank("self", self, 3, 4);
  check_image(self, 3);
  if (self.dim() == 3) {
    out.decline();
    return;
  }
  const Dims sizes = {self.size(0), self.size(1), pooled_size(self.size(2), window[0], ceil_mode),
                      pooled_size(self.size(3), window[1], ceil_mode)};
  for (const DType dtype : dtypes) {
    add_image(out, sizes, dtype, self);
  }
}

void max_pool_shape(Shapes& out, const Tensor& self, IntList kernel, IntList stride,
                    IntList padding, IntList dilation, bool ceil_mode) {
  if (self.dtype() == DType::boolean) {
    fail(ErrorKind::type, "self must hold numbers, got ", self);
  }
  const std::array values_and_indices = {self.dtype(), DType::int64};
  add_pooled(out, self, Window::of_pooling(kernel, stride, padding, dilation), ceil_mode,
             std::span(values_and_indices).first(out.slots().size()));
}

Tensor max_pool_values(const Tensor& self, IntList kernel, IntList stride, IntList padding,
                       IntList dilation, bool ceil_mode) {
  return std::get<0>(max_pool2d_with_indices(self, kernel, stride, padding, dilation, ceil_mode));
}

void avg_pool_shape(Shapes& out, const Tensor& self, IntList kernel, IntList stride,
                    IntList padding, bool ceil_mode, bool /*count_include_pad*/,
                    std::optional<int64_t> divisor) {
  if (self.dtype() != DType::int64) {
    require_floating("self", self);
  }
  if (divisor == 0) {
    fail(ErrorKind::value, "divisor_override must not be 0");
  }
  add_pooled(out, self, Window::of_pooling(kernel, stride, padding), ceil_mode, {self.dtype()});
}

// ---- One spatial dimension, as a plane of height 1 ----

Tensor max_1d(const Tensor& self, IntList kernel, IntList stride, IntList padding, IntList dilation,
              bool ceil_mode) {
  return squeeze(max_pool2d(as_plane(self), with_height(1, kernel), with_height(1, stride),
                            with_height(0, padding), with_height(1, dilation), ceil_mode),
                 -2);
}

std::tuple<Tensor, Tensor> max_1d_with_indices(const Tensor& self, IntList kernel, IntList stride,
                                               IntList padding, IntList dilation, bool ceil_mode) {
  const auto [values, indices] =
      max_pool2d_with_indices(as_plane(self), with_height(1, kernel), with_height(1, stride),
                              with_height(0, padding), with_height(1, dilation), ceil_mode);
  return {squeeze(values, -2), squeeze(indices, -2)};
}

Tensor average_1d(const Tensor& self, IntList kernel, IntList stride, IntList padding,
                  bool ceil_mode, bool count_include_pad) {
  return squeeze(avg_pool2d(as_plane(self), with_height(1, kernel), with_height(1, stride),
                            with_height(0, padding), ceil_mode, count_include_pad),
                 -2);
}

// ---- Back again: each maximum in its place, among zeros ----

Tensor unpooled(int64_t rank, const Tensor& self, const Tensor& indices, IntList output_size) {
  require_rank("self", self, rank + 1, rank + 2);
  check_image(self, rank + 1);
  require_sizes("indices", indices, self.sizes());
  Dims sizes(self.sizes().first(self.dim() - rank));
  for (int64_t axis = 0; axis < rank; ++axis) {
    sizes.push_back(detail::along_axis("output_size", output_size, axis, rank, 0));
  }
  const Tensor blank = flatten(new_zeros(self, sizes), -rank);
  return view(scatter(blank, -1, flatten(indices, -rank), flatten(self, -rank)), sizes);
}

Tensor unpooled_2d(const Tensor& self, const Tensor& indices, IntList output_size) {
  return unpooled(2, self, indices, output_size);
}

Tensor unpooled_3d(const Tensor& self, const Tensor& indices, IntList output_size,
                   IntList /*stride*/, IntList /*padding*/) {
  return unpooled(3, self, indices, output_size);
}

}  // namespace

void declare_pooling(Declarations& ops) {
  ops.primitive(
         "max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] "
         "padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)")
      .shape(max_pool_shape)
      .adapter(with_batch)
      .with_out("out", {"out", "indices"});
  ops.composite(
         "max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] "
         "dilation=1, bool ceil_mode=False) -> Tensor",
         max_pool_values)
      .shape(max_pool_shape)
      .adapter(with_batch);
  ops.primitive(
         "avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool "
         "ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor")
      .shape(avg_pool_shape)
      .adapter(with_batch)
      .with_out("out");

  ops.composite(
      "max_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], int[1] "
      "dilation=[1], bool ceil_mode=False) -> Tensor",
      max_1d);
  ops.composite(
      "max_pool1d_with_indices(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] "
      "padding=[0], int[1] dilation=[1], bool ceil_mode=False) -> (Tensor, Tensor)",
      max_1d_with_indices);
  ops.composite(
         "avg_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], bool "
         "ceil_mode=False, bool count_include_pad=True) -> Tensor",
         average_1d)
      .with_out("out");

  ops.composite("max_unpool2d(Tensor self, Tensor indices, SymInt[2] output_size) -> Tensor",
                unpooled_2d)
      .with_out("out");
  ops.composite(
         "max_unpool3d(Tensor self, Tensor indices, SymInt[3] output_size, int[3] stride, int[3] "
         "padding) -> Tensor",
         unpooled_3d)
      .with_out("out");
}

}  // namespace keyrail::aten
