#include "samples.hpp"

#include <keyrail/aten.hpp>

#include <cmath>
#include <random>

namespace {

kr::Dims strides_of(kr::IntList sizes, Layout layout) {
  kr::Dims inner_first;
  for (int64_t d = 0; d < sizes.length(); ++d) {
    inner_first.insert(layout == Layout::transposed ? d : 0, d);
  }
  if (layout == Layout::channels_last) {
    inner_first.erase(sizes.size() - 2);
    inner_first.insert(0, 1);
  }

  kr::Dims strides = sizes;
  int64_t stride = layout == Layout::stepped ? 2 : 1;
  for (const int64_t d : inner_first) {
    strides[d] = stride;
    const bool is_padded = layout == Layout::padded && d == sizes.length() - 1;
    stride *= std::max<int64_t>(sizes[d], 1) + (is_padded ? 16 : 0);
  }
  return strides;
}

}  // namespace

kr::Tensor uniform(kr::IntList sizes, kr::DType dtype, double low, double high, Layout layout) {
  static std::mt19937_64 generator(2024);
  const kr::Dims strides = strides_of(sizes, layout);
  // The spare elements at the end show a write past the last one.
  int64_t count = 8;
  for (size_t d = 0; d < sizes.size(); ++d) {
    count += std::max<int64_t>(sizes[d] - 1, 0) * strides[d];
  }

  std::vector<double> values(count);
  for (double& value : values) {
    value = std::uniform_real_distribution(low, high)(generator);
    value = kr::is_floating(dtype) ? value : std::floor(value);
  }
  return kr::Tensor::of<double>(values).to(dtype).restrided(sizes, strides,
                                                            layout == Layout::shifted ? 1 : 0);
}

kr::Tensor sample(kr::IntList sizes, kr::DType dtype, Layout layout) {
  const double reach = kr::is_integer(dtype) ? 100 : 2;
  return uniform(sizes, dtype, dtype == kr::DType::boolean ? 0 : -reach, reach, layout);
}

kr::Tensor special_values(kr::DType dtype) {
  if (kr::is_floating(dtype)) {
    return kr::Tensor::of<double>({0.0, -0.0, 1, -1, 0.5, -0.5, 2.5, -3, 1e-40, 1e-7, 100, -100,
                                   60000, INFINITY, -INFINITY, NAN})
        .to(dtype);
  }
  return kr::Tensor::of<int64_t>({0, 1, -1, 2, -2, 7, -7, 63, INT8_MAX, INT8_MIN, INT16_MAX,
                                  INT16_MIN, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN})
      .to(dtype);
}

kr::Tensor special_sample(kr::IntList sizes, kr::DType dtype) {
  return kr::index(special_values(dtype), {uniform(sizes, kr::DType::int64, 0, 16)});
}
