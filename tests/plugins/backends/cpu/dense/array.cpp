#include "array.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace {

template <class T>
T converted(double value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<int64_t>(value));
  } else {
    return kr::Scalar(value).to<T>();
  }
}

int64_t offset_of(const kr::Tensor& tensor, const Ints& index) {
  return std::inner_product(index.begin(), index.end(), tensor.strides().begin(), int64_t{0});
}

Ints strides_for(const Ints& sizes, Arrangement arrangement) {
  std::vector<size_t> fastest_first(sizes.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (arrangement == Arrangement::column_major) {
    std::reverse(fastest_first.begin(), fastest_first.end());
  } else if (arrangement == Arrangement::channels_last && sizes.size() > 1) {
    std::rotate(fastest_first.begin(), fastest_first.end() - 2, fastest_first.end() - 1);
  }
  Ints strides(sizes.size());
  int64_t stride = arrangement == Arrangement::spread ? 2 : 1;
  for (const size_t d : fastest_first) {
    strides[d] = stride;
    stride *= std::max<int64_t>(sizes[d], 1);
  }
  return strides;
}

}  // namespace

Array::Array(Ints sizes) : sizes(std::move(sizes)), values(kr::product(this->sizes)) {}

Array::Array(const kr::Tensor& tensor) : sizes(sizes_of(tensor)) {
  kr::visit_dtype(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    for (const Ints& index : indices_of(sizes)) {
      values.push_back(static_cast<double>(tensor.data<T>()[offset_of(tensor, index)]));
    }
  });
}

int64_t Array::position_of(const Ints& index) const {
  const int64_t* coordinate = index.data() + index.size() - sizes.size();
  int64_t position = 0;
  for (const int64_t size : sizes) {
    position = position * size + (size == 1 ? 0 : *coordinate);
    ++coordinate;
  }
  return position;
}

std::vector<Ints> indices_of(const Ints& sizes) {
  std::vector<Ints> indices(kr::product(sizes));
  Ints index(sizes.size());
  for (Ints& next : indices) {
    next = index;
    for (size_t d = sizes.size(); d > 0 && ++index[d - 1] == sizes[d - 1]; --d) {
      index[d - 1] = 0;
    }
  }
  return indices;
}

kr::Tensor small_integers(const Ints& sizes, const Storing& storing) {
  static std::minstd_rand random;
  const bool is_spread = storing.arrangement == Arrangement::spread;
  const int64_t offset = is_spread ? 3 : 0;
  const int64_t count = offset + kr::product(sizes) * (is_spread ? 2 : 1);
  const auto storage = kr::Storage::allocate({}, count * kr::size_of(storing.dtype),
                                             storing.is_constant ? KR_STORAGE_CONSTANT : 0);
  kr::visit_dtype(storing.dtype, [&]<class T>(std::type_identity<T>) {
    std::generate_n(static_cast<T*>(storage.handle()), count,
                    [] { return converted<T>(static_cast<int>(random() % 7) - 3); });
  });
  return kr::Tensor::over(storage, storing.dtype, sizes, strides_for(sizes, storing.arrangement),
                          offset);
}

void set_element(const kr::Tensor& tensor, const Ints& index, double value) {
  kr::visit_dtype(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    tensor.data<T>()[offset_of(tensor, index)] = converted<T>(value);
  });
}

double distance(const kr::Tensor& actual, const Array& expected) {
  constexpr double far = std::numeric_limits<double>::infinity();
  const Array found(actual);
  if (found.sizes != expected.sizes) {
    return far;
  }
  double largest = 0;
  kr::visit_dtype(actual.dtype(), [&]<class T>(std::type_identity<T>) {
    for (size_t i = 0; i < found.values.size(); ++i) {
      const double got = found.values[i];
      const auto wanted = static_cast<double>(converted<T>(expected.values[i]));
      if (std::isnan(got) != std::isnan(wanted)) {
        largest = far;
      } else if (got != wanted && !std::isnan(got)) {
        largest = std::max(largest, std::abs(got - wanted));
      }
    }
  });
  return largest;
}
