#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/promotion.hpp"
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

void check_planes(const Tensor& self) {
  require_rank("self", self, 3, 4);
  check_image(self, 3);
}

// One result for each of `dtypes`. Kernels are given a batch dimension.
void add_pooled(Shapes& out, const Tensor& self, const Window& window, bool ceil_mode,
                List<DType> dtypes) {
  check_planes(self);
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

Results with_batch(Call& call) {
  Results results = call_on(call, unsqueeze(call.arg<Tensor>(0), 0));
  for (size_t i = 0; i < results.size(); ++i) {
    results.set(i, squeeze(results.tensor(i), 0));
  }
  return results;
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

// ---- Adaptive: the windows follow from the size of the output ----

Dims adaptive_sizes(const Tensor& self, IntList output_size) {
  check_planes(self);
  require_floating("self", self);
  Dims sizes(self.sizes().first(self.dim() - 2));
  sizes.push_back(along_axis("output_size", output_size, 0, 2, 0));
  sizes.push_back(along_axis("output_size", output_size, 1, 2, 0));
  return sizes;
}

void adaptive_shape(Shapes& out, const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size);
  if (self.dim() == 3) {
    out.decline();
    return;
  }
  add_image(out, sizes, self.dtype(), self);
}

// Bin i of the last dimension runs from floor(i * size / count) to ceil((i + 1) * size / count).
Tensor bin_means(const Tensor& x, int64_t count) {
  const int64_t size = x.size(-1);
  const Tensor bins = unsqueeze(arange(count, DType::int64, x.device()), 1);
  const Tensor begin = div(bins * size, count, "floor");
  const Tensor end = div((bins + 1) * size + (count - 1), count, "floor");
  const Tensor taps = begin + arange(size / count + 2, DType::int64, x.device());
  const Tensor values = index(x, {Tensor(), Tensor(), Tensor(), minimum(taps, end - 1)});
  return sum(where(taps < end, values, 0), {-1}) / squeeze(end - begin, 1);
}

Tensor adaptive_by_bins(const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size);
  if (product(sizes) == 0) {
    return Tensor::empty(sizes, self.dtype(), self.device());
  }
  if (self.size(2) % sizes[2] == 0 && self.size(3) % sizes[3] == 0) {
    return avg_pool2d(self, {self.size(2) / sizes[2], self.size(3) / sizes[3]});
  }
  const Tensor rows = bin_means(transpose(widened(self), 2, 3), sizes[2]);
  return bin_means(transpose(rows, 2, 3), sizes[3]).to(self.dtype());
}

Tensor adaptive_or_global(const Tensor& self, IntList output_size) {
  const Dims sizes = adaptive_sizes(self, output_size);
  const bool global = IntList(sizes).last(2) == IntList{1, 1};
  return global ? mean(self, {-2, -1}, true) : _adaptive_avg_pool2d(self, output_size);
}

// ---- One spatial dimension, as a plane of height 1 ----

Tensor as_plane(const Tensor& self) {
  require_rank("self", self, 2, 3);
  return unsqueeze(self, -2);
}

// An empty list stays so: for a stride that means the kernel's size.
Dims with_height(int64_t height, IntList width) {
  if (width.size() > 1) {
    fail(ErrorKind::value, "expected one number for the one spatial dimension, got ", width);
  }
  return width.empty() ? Dims() : Dims{height, width[0]};
}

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

Tensor adaptive_1d(const Tensor& self, IntList output_size) {
  return squeeze(adaptive_avg_pool2d(as_plane(self), with_height(1, output_size)), -2);
}

}  // namespace

void declare_pooling(Declarations& ops) {
  ops.primitive(
         "max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] "
         "padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)")
      .shape(max_pool_shape)
      .adapter(with_batch);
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
      .adapter(with_batch);
  ops.composite("_adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor",
                adaptive_by_bins)
      .shape(adaptive_shape)
      .adapter(with_batch);
  ops.composite("adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor",
                adaptive_or_global);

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
      average_1d);
  ops.composite("adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor", adaptive_1d);
}

}  // namespace keyrail::aten
