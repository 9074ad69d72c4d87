// Convolution as a matrix product. One side is an image, and the other has a position for each
// window on it: the result in a plain convolution, the input in a transposed one.
#include "convolution/columns.hpp"

#include <algorithm>

#include "dense/product.hpp"
#include "dense/scratch.hpp"
#include "engines/elements.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// Windows are unrolled in runs of about this many elements, to bound the memory.
constexpr int64_t run_elements = int64_t{1} << 20;

using Extent = std::array<int64_t, Window::max_rank>;

Extent extent_of(const Tensor& tensor) {
  Extent extent = {1, 1, 1};
  std::copy(tensor.sizes().begin() + 2, tensor.sizes().end(), extent.begin());
  return extent;
}

int64_t volume_of(const Extent& extent) { return extent[0] * extent[1] * extent[2]; }

Extent coordinates_of(int64_t index, const Extent& extent) {
  return {index / extent[2] / extent[1], index / extent[2] % extent[1], index % extent[2]};
}

// A matrix with a row for each tap of each channel, and a column for each of a run of windows.
struct Columns {
  const Window& window;
  Extent kernel;
  Extent image;
  Extent windows;
  int64_t channels;
  int64_t first_window = 0;
  int64_t count = 0;

  // Calls `visit(index in the matrix, index in the image)`; the latter is -1 in the padding.
  template <class Visit>
  void for_each(const Call& call, const Visit& visit) const {
    const int64_t taps = volume_of(kernel);
    parallel_for(call, channels, grain_for(4 * taps * count), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin * taps; row < end * taps; ++row) {
        const Extent tap = coordinates_of(row % taps, kernel);
        const int64_t plane = row / taps * volume_of(image);
        Extent at = coordinates_of(first_window, windows);
        for (int64_t column = 0; column < count; ++column) {
          const int64_t index = index_in_plane(at, tap);
          visit(row * count + column, index < 0 ? index : plane + index);
          advance(at);
        }
      }
    });
  }

  int64_t index_in_plane(const Extent& at, const Extent& tap) const {
    int64_t index = 0;
    for (size_t axis = 0; axis < window.rank(); ++axis) {
      const int64_t position = window[axis].position(at[axis], tap[axis]);
      if (position < 0 || position >= image[axis]) {
        return -1;
      }
      index = index * image[axis] + position;
    }
    return index;
  }

  void advance(Extent& at) const {
    for (size_t axis = window.rank() - 1; ++at[axis] == windows[axis] && axis > 0; --axis) {
      at[axis] = 0;
    }
  }
};

template <class T>
void fill_with_bias(const Tensor& result, const Tensor& bias) {
  const int64_t plane = volume_of(extent_of(result));
  for (int64_t i = 0; i < result.size(0) * result.size(1); ++i) {
    std::fill_n(result.data<T>() + i * plane, plane, bias ? bias.data<T>()[i % result.size(1)] : 0);
  }
}

template <class T>
void convolve_as(const Call& call, const Tensor& result, const Convolution& convolution) {
  const Tensor& images = convolution.is_transposed ? result : convolution.input;
  const Tensor& features = convolution.is_transposed ? convolution.input : result;
  Columns columns{.window = convolution.window,
                  .kernel = extent_of(convolution.weight),
                  .image = extent_of(images),
                  .windows = extent_of(features),
                  .channels = convolution.weight.size(1)};
  const int64_t filters = convolution.weight.size(0) / convolution.groups;
  const int64_t rows = columns.channels * volume_of(columns.kernel);
  const int64_t windows = volume_of(columns.windows);
  const int64_t run = std::min(windows, std::max<int64_t>(run_elements / rows, 64));
  const Scratch<T> scratch(rows * run);
  T* const unrolled = scratch.data();

  fill_with_bias<T>(result, convolution.bias);
  for (int64_t group = 0; group < result.size(0) * convolution.groups; ++group) {
    T* const image = images.data<T>() + group * columns.channels * volume_of(columns.image);
    const Matrices<const T> weight{
        convolution.weight.data<T>() + group % convolution.groups * filters * rows, rows};
    for (columns.first_window = 0; columns.first_window < windows; columns.first_window += run) {
      columns.count = std::min(run, windows - columns.first_window);
      const Matrices<T> matrix{unrolled, columns.count};
      const Matrices<T> feature{
          features.data<T>() + group * filters * windows + columns.first_window, windows};
      if (convolution.is_transposed) {
        multiply(call, MatrixProduct<T>{.rows = rows,
                                        .columns = columns.count,
                                        .depth = filters,
                                        .left = weight.transposed(),
                                        .right = feature,
                                        .out = matrix});
        columns.for_each(call, [&](int64_t from, int64_t to) {
          if (to >= 0) {
            image[to] = static_cast<T>(plus(image[to], unrolled[from]));
          }
        });
      } else {
        columns.for_each(
            call, [&](int64_t to, int64_t from) { unrolled[to] = from >= 0 ? image[from] : 0; });
        multiply(call, MatrixProduct<T>{.rows = filters,
                                        .columns = columns.count,
                                        .depth = rows,
                                        .left = weight,
                                        .right = matrix,
                                        .out = feature,
                                        .addend = feature});
      }
    }
  }
}

}  // namespace

void convolve_by_columns(const Call& call, const Tensor& result, const Convolution& convolution) {
  if (result.dtype() == DType::float32) {
    convolve_as<float>(call, result, convolution);
  } else if (result.dtype() == DType::float64) {
    convolve_as<double>(call, result, convolution);
  } else {
    convolve_as<int64_t>(call, result, convolution);
  }
}

}  // namespace keyrail::cpu
