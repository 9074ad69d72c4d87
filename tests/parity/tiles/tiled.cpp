#include "tiled.hpp"

#include <algorithm>
#include <array>

namespace tiles {
namespace {

constexpr uint32_t tiled_layout = 1;
constexpr int64_t height = 8;

int64_t place_of(int64_t row, int64_t column, int64_t columns) {
  return (row / height * columns + column) * height + row % height;
}

// Where a row of `x` starts, counting the rows of all its matrices.
const float* row_of(const kr::Tensor& x, int64_t row) {
  const float* start = x.data<float>();
  for (int64_t d = x.dim() - 2; d >= 0; --d) {
    start += row % x.size(d) * x.stride(d);
    row /= x.size(d);
  }
  return start;
}

}  // namespace

kr::Tensor pack(const kr::Tensor& matrix, kr::Device device) {
  const int64_t rows = matrix.size(0);
  const int64_t columns = matrix.size(1);
  const int64_t count = (rows + height - 1) / height * height * columns;
  const auto storage = kr::Storage::allocate(device, count * sizeof(float), KR_STORAGE_CONSTANT);
  auto* const target = static_cast<float*>(storage.handle());
  std::fill_n(target, count, 0.0F);
  for (int64_t row = 0; row < rows; ++row) {
    const float* source = row_of(matrix, row);
    for (int64_t column = 0; column < columns; ++column) {
      target[place_of(row, column, columns)] = source[column * matrix.stride(1)];
    }
  }

  auto desc = kr::sized<kr_tensor_desc>();
  desc.dtype = KR_FLOAT32;
  desc.ndim = 2;
  desc.sizes = matrix.sizes().data();
  desc.layout = tiled_layout;
  kr_tensor* tiled = nullptr;
  kr::check(kr::api().tensor_view(&desc, storage.raw(), 0, &tiled));
  return kr::Tensor::adopt(tiled);
}

kr::Tensor unpack(const kr::Tensor& tiled) {
  kr::Tensor matrix = kr::Tensor::empty(tiled.sizes(), kr::DType::float32, tiled.device());
  const auto* source = static_cast<const float*>(tiled.storage().handle());
  const int64_t columns = tiled.size(1);
  for (int64_t i = 0; i < matrix.numel(); ++i) {
    matrix.data<float>()[i] = source[place_of(i / columns, i % columns, columns)];
  }
  return matrix;
}

kr::Tensor linear(const kr::Tensor& x, const kr::Tensor& tiled, const kr::Tensor& bias) {
  const int64_t width = tiled.size(0);
  const int64_t depth = tiled.size(1);
  kr::Dims sizes = x.sizes();
  sizes.back() = width;
  kr::Tensor result = kr::Tensor::empty(sizes, kr::DType::float32, x.device());
  const auto* weights = static_cast<const float*>(tiled.storage().handle());
  const int64_t step = x.stride(-1);
  for (int64_t row = 0; row * width < result.numel(); ++row) {
    const float* source = row_of(x, row);
    for (int64_t first = 0; first < width; first += height) {
      std::array<float, height> sums{};
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t i = 0; i < height; ++i) {
          sums[i] += source[k * step] * weights[first * depth + k * height + i];
        }
      }
      for (int64_t i = first; i < std::min(first + height, width); ++i) {
        const float shift = bias ? bias.data<float>()[i * bias.stride(0)] : 0;
        result.data<float>()[row * width + i] = sums[i - first] + shift;
      }
    }
  }
  return result;
}

}  // namespace tiles
