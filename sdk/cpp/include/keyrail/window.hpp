// The sliding windows of convolution and pooling, for their shape rules and their kernels.
#pragma once

#include <keyrail/dims.hpp>

#include <array>

namespace keyrail {

/// How a window moves along one spatial dimension. Each field fits in 32 bits.
struct WindowAxis {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;

  /// How many positions lie from its first tap to its last.
  int64_t extent() const { return dilation * (kernel - 1) + 1; }
  /// Where window number `window` has its tap number `tap`. It may be in the padding.
  int64_t position(int64_t window, int64_t tap = 0) const {
    return window * stride - padding + tap * dilation;
  }
};

/// An operator's lists, checked and spread over the spatial dimensions: a list of one number stands
/// for every dimension.
class Window {
 public:
  static constexpr size_t max_rank = 3;

  /// `weight_sizes` are two counts of channels and then the kernel's sizes.
  static Window of_convolution(IntList weight_sizes, IntList stride, IntList padding,
                               IntList dilation);
  /// In two dimensions. An empty `stride` is the kernel's size.
  static Window of_pooling(IntList kernel, IntList stride, IntList padding, IntList dilation = {1});

  /// The number of spatial dimensions.
  size_t rank() const { return rank_; }
  /// Outermost first. Those from `rank()` up to `max_rank` are windows of one tap.
  const WindowAxis& operator[](size_t axis) const { return axes_[axis]; }

 private:
  Window(size_t rank, IntList kernel, IntList stride, IntList padding, IntList dilation);

  size_t rank_;
  std::array<WindowAxis, max_rank> axes_{};
};

namespace detail {
/// What `list` says of `axis`. Fails unless it has one item or `rank`, and that value is at least
/// `least` and fits in 32 bits.
int64_t along_axis(std::string_view name, IntList list, size_t axis, size_t rank, int64_t least);
}  // namespace detail

}  // namespace keyrail
