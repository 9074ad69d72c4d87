// Two-dimensional pooling, for the calls that channels_last_pooling.cpp declines.
#include <keyrail/window.hpp>

#include <algorithm>
#include <limits>

#include "convolution/routines.hpp"
#include "dense/scratch.hpp"
#include "engines/elements.hpp"
#include "families.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// Where one window meets the image along one axis.
struct Overlap {
  int64_t first;
  int64_t taps;
  // Those in the padding too, but not those that `ceil_mode` puts beyond it.
  int64_t padded_taps;
};

std::vector<Overlap> overlaps_along(const WindowAxis& axis, int64_t windows, int64_t size) {
  std::vector<Overlap> overlaps(windows);
  for (int64_t i = 0; i < windows; ++i) {
    const auto taps_before = [&](int64_t limit) {
      return std::clamp<int64_t>(divide_up(limit - axis.position(i), axis.dilation), 0,
                                 axis.kernel);
    };
    overlaps[i] = {.first = axis.position(i, taps_before(0)),
                   .taps = taps_before(size) - taps_before(0),
                   .padded_taps = taps_before(size + axis.padding)};
  }
  return overlaps;
}

// A result or the input, as matrices by image and channel.
template <class T>
struct Planes {
  explicit Planes(const Tensor& tensor) {
    if (tensor) {
      matrices = {tensor.data<std::remove_const_t<T>>(), tensor.stride(2), tensor.stride(3),
                  tensor.stride(0)};
      channel_stride = tensor.stride(1);
    }
  }
  T* at(int64_t image, int64_t channel, int64_t y, int64_t x) const {
    return matrices.from(image, y, x).data + channel * channel_stride;
  }

  Matrices<T> matrices;
  int64_t channel_stride = 1;
};

// A row of windows in one channel, or in every channel from that one.
struct Row {
  int64_t image;
  int64_t channel;
  int64_t y;
};

class Windows {
 public:
  Windows(const Window& window, const Tensor& input, const Tensor& out, bool has_indices)
      : window_(window),
        input_(input),
        down_(overlaps_along(window[0], out.size(2), input.size(2))),
        across_(overlaps_along(window[1], out.size(3), input.size(3))),
        is_by_vectors_(has_indices && input.dtype() == DType::float32 && input.stride(1) == 1 &&
                       out.stride(1) == 1 && input.size(1) > 1 &&
                       window[0].kernel * window[1].kernel <= INT32_MAX) {}

  // Whether a Row stands for all the channels.
  bool is_by_vectors() const { return is_by_vectors_; }
  int64_t per_row() const { return static_cast<int64_t>(across_.size()); }

  template <class Pool>
  void for_each_row(const Call& call, const Pool& pool) const {
    const auto height = static_cast<int64_t>(down_.size());
    const int64_t channels = is_by_vectors_ ? 1 : input_.size(1);
    const int64_t work = per_row() * (input_.size(1) / channels) * across_[0].taps * down_[0].taps;
    parallel_for(call, input_.size(0) * channels * height, grain_for(work),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i) {
                     pool(Row{i / height / channels, i / height % channels, i % height});
                   }
                 });
  }

  template <class T>
  Taps<T> taps(const Planes<const T>& input, const Row& row, int64_t x) const {
    return {.values = {input.at(row.image, row.channel, down_[row.y].first, across_[x].first),
                       input.matrices.row_stride * window_[0].dilation,
                       input.matrices.column_stride * window_[1].dilation},
            .rows = down_[row.y].taps,
            .columns = across_[x].taps};
  }

  int64_t padded_taps(const Row& row, int64_t x) const {
    return down_[row.y].padded_taps * across_[x].padded_taps;
  }

  // Where a tap lies in its flattened plane.
  int64_t index_of(const Row& row, int64_t x, int64_t tap_row, int64_t tap_column) const {
    return (down_[row.y].first + tap_row * window_[0].dilation) * input_.sizes()[3] +
           across_[x].first + tap_column * window_[1].dilation;
  }

 private:
  const Window& window_;
  const Tensor& input_;
  std::vector<Overlap> down_;
  std::vector<Overlap> across_;
  bool is_by_vectors_;
};

// What a 16-bit float is compared and summed as.
template <class T>
using Number = std::conditional_t<std::is_class_v<T>, float, T>;

// The first of equal values wins, and the last NaN.
template <class T>
void max_pool_as(const Call& call, const Windows& windows, const Tensor& out,
                 const Tensor& out_indices, const Tensor& self) {
  using Limits = std::numeric_limits<Number<T>>;
  const Planes<const T> input(self);
  const Planes<T> values(out);
  const Planes<int64_t> indices(out_indices);
  windows.for_each_row(call, [&](const Row& row) {
    for (int64_t x = 0; x < windows.per_row(); ++x) {
      const Taps<T> taps = windows.taps(input, row, x);
      Number<T> largest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
      int64_t winner_row = 0;
      int64_t winner_column = 0;
      for (int64_t i = 0; i < taps.rows; ++i) {
        for (int64_t j = 0; j < taps.columns; ++j) {
          const Number<T> value = taps.values.at(i, j);
          const bool wins = value > largest || is_nan(value);
          largest = wins ? value : largest;
          winner_row = wins ? i : winner_row;
          winner_column = wins ? j : winner_column;
        }
      }
      *values.at(row.image, row.channel, row.y, x) = T(largest);
      if (out_indices) {
        *indices.at(row.image, row.channel, row.y, x) =
            windows.index_of(row, x, winner_row, winner_column);
      }
    }
  });
}

void max_pool_by_vectors(const Call& call, const Windows& windows, const Tensor& out,
                         const Tensor& out_indices, const Tensor& self) {
  const Planes<const float> input(self);
  const Planes<float> values(out);
  const Planes<int64_t> indices(out_indices);
  const int64_t channels = self.size(1);
  windows.for_each_row(call, [&](const Row& row) {
    const Scratch<int32_t> winners(channels);
    std::vector<int64_t> tap_indices;
    for (int64_t x = 0; x < windows.per_row(); ++x) {
      const Taps<float> taps = windows.taps(input, row, x);
      convolution_routines().maximum_of_taps(values.at(row.image, 0, row.y, x), winners.data(),
                                             taps, channels);
      tap_indices.assign(std::max<int64_t>(taps.rows * taps.columns, 1), 0);
      for (int64_t i = 0; i < taps.rows; ++i) {
        for (int64_t j = 0; j < taps.columns; ++j) {
          tap_indices[i * taps.columns + j] = windows.index_of(row, x, i, j);
        }
      }
      int64_t* const first = indices.at(row.image, 0, row.y, x);
      for (int64_t channel = 0; channel < channels; ++channel) {
        first[channel * indices.channel_stride] = tap_indices[winners.data()[channel]];
      }
    }
  });
}

// The result's sizes already say all that `ceil_mode` does.
void max_pool2d_with_indices(const Call& call, const Tensor& out, const Tensor& indices,
                             const Tensor& self, IntList kernel, IntList stride, IntList padding,
                             IntList dilation, bool /*ceil_mode*/) {
  if (out.numel() == 0) {
    return;
  }
  const Window window = Window::of_pooling(kernel, stride, padding, dilation);
  const Windows windows(window, self, out, static_cast<bool>(indices));
  if (windows.is_by_vectors()) {
    max_pool_by_vectors(call, windows, out, indices, self);
    return;
  }
  visit_dtype(self.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::same_as<T, bool>) {
      max_pool_as<T>(call, windows, out, indices, self);
    }
  });
}

void max_pool2d(const Call& call, const Tensor& out, const Tensor& self, IntList kernel,
                IntList stride, IntList padding, IntList dilation, bool ceil_mode) {
  max_pool2d_with_indices(call, out, {}, self, kernel, stride, padding, dilation, ceil_mode);
}

template <class T>
T average_of(const Taps<T>& taps, int64_t divisor) {
  auto sum = wrapping(Number<T>());
  for (int64_t i = 0; i < taps.rows; ++i) {
    for (int64_t j = 0; j < taps.columns; ++j) {
      sum += taps.values.at(i, j);
    }
  }
  if constexpr (std::is_integral_v<T>) {
    // Dividing the lowest integer by -1 would trap.
    return divisor == -1 ? static_cast<T>(-sum) : static_cast<T>(sum) / divisor;
  } else {
    return T(sum / divisor);
  }
}

void avg_pool2d(const Call& call, const Tensor& out, const Tensor& self, IntList kernel,
                IntList stride, IntList padding, bool /*ceil_mode*/, bool count_include_pad,
                std::optional<int64_t> divisor_override) {
  if (out.numel() == 0) {
    return;
  }
  const Window window = Window::of_pooling(kernel, stride, padding);
  const Windows windows(window, self, out, false);
  visit_dtype(self.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_integral_v<T> || std::same_as<T, int64_t>) {
      const Planes<const T> input(self);
      const Planes<T> averages(out);
      windows.for_each_row(call, [&](const Row& row) {
        for (int64_t x = 0; x < windows.per_row(); ++x) {
          const Taps<T> taps = windows.taps(input, row, x);
          const int64_t divisor = divisor_override.value_or(
              count_include_pad ? windows.padded_taps(row, x) : taps.rows * taps.columns);
          *averages.at(row.image, row.channel, row.y, x) = average_of(taps, divisor);
        }
      });
    }
  });
}

}  // namespace

void add_pooling_kernels(const Kernels& kernels) {
  const KernelOptions numbers{.dtypes = floating_dtypes | integer_dtypes};
  kernels.add(
      "aten::max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
      "int[2] dilation=1, bool ceil_mode=False) -> Tensor",
      max_pool2d, numbers);
  kernels.add(
      "aten::max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], "
      "int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
      max_pool2d_with_indices, numbers);
  kernels.add(
      "aten::avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
      "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
      avg_pool2d, {.dtypes = floating_dtypes | dtype_set({DType::int64})});
}

}  // namespace keyrail::cpu
