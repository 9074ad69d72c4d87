#include "samples.hpp"

#include <algorithm>
#include <numeric>

namespace {

std::byte* address(const Tensor& tensor, const Ints& position) {
  const kr_tensor& raw = *tensor.raw();
  const int64_t* const coordinates = position.data() + (position.size() - raw.ndim);
  int64_t offset = 0;
  for (uint32_t d = 0; d < raw.ndim; ++d) {
    offset += raw.sizes[d] == 1 ? 0 : coordinates[d] * raw.strides[d];
  }
  return tensor.bytes() + offset * tensor.element_size();
}

double load(const std::byte* from, DType dtype) {
  return kr::visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    return static_cast<double>(*reinterpret_cast<const T*>(from));
  });
}

void store(std::byte* to, DType dtype, double value) {
  kr::visit_dtype(dtype,
                  [&]<class T>(std::type_identity<T>) { new (to) T(kr::Scalar(value).to<T>()); });
}

}  // namespace

void for_each_position(const Ints& sizes, const std::function<void(const Ints&)>& visit) {
  Ints position(sizes.size(), 0);
  for (int64_t left = kr::product(sizes); left > 0; --left) {
    visit(position);
    for (size_t d = sizes.size(); d-- > 0 && ++position[d] == sizes[d];) {
      position[d] = 0;
    }
  }
}

double element(const Tensor& tensor, const Ints& position) {
  return load(address(tensor, position), tensor.dtype());
}

Reals tabulate(const Ints& sizes, const std::function<double(const Ints&)>& value_at) {
  Reals values;
  for_each_position(sizes, [&](const Ints& position) { values.push_back(value_at(position)); });
  return values;
}

Reals elements(const Tensor& tensor) {
  return tabulate(sizes_of(tensor),
                  [&](const Ints& position) { return element(tensor, position); });
}

double stored_as(DType dtype, double value) {
  alignas(double) std::byte bytes[sizeof(double)];
  store(bytes, dtype, value);
  return load(bytes, dtype);
}

Tensor tensor_of(const Reals& values, DType dtype) {
  return tensor_of(values, {std::ssize(values)}, dtype);
}

Tensor tensor_of(const Reals& values, const Ints& sizes, DType dtype) {
  Tensor tensor = Tensor::empty(sizes, dtype);
  REQUIRE(tensor.numel() == std::ssize(values));
  for (size_t i = 0; i < values.size(); ++i) {
    store(tensor.bytes() + i * tensor.element_size(), dtype, values[i]);
  }
  return tensor;
}

void check_elements(const Tensor& actual, const Reals& expected, double tolerance) {
  const Reals values = elements(actual);
  REQUIRE(values.size() == expected.size());
  std::string difference;
  for (size_t i = 0; i < values.size() && difference.empty(); ++i) {
    const double wanted = stored_as(actual.dtype(), expected[i]);
    const bool is_close = std::isfinite(wanted) && std::abs(values[i] - wanted) <=
                                                       tolerance * std::max(1.0, std::abs(wanted));
    if (!is_close && values[i] != wanted && !(std::isnan(values[i]) && std::isnan(wanted))) {
      difference = kr::text("element ", i, " of ", actual, " is ", values[i], ", not ", wanted);
    }
  }
  CHECK_MESSAGE(difference.empty(), difference);
}

double tolerance_of(DType dtype) {
  switch (dtype) {
    case DType::bfloat16:
      return 0x1p-7;
    case DType::float16:
      return 0x1p-10;
    case DType::float32:
      return 0x1p-20;
    case DType::float64:
      return 0x1p-48;
    default:
      return 0;
  }
}

int64_t Samples::below(int64_t limit) {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  return static_cast<int64_t>(state_ >> 33U) % limit;
}

Ints Samples::sizes(int64_t most_elements) {
  const Ints lengths = {1, 2, 3, 5, 8, 17, 33, 40, 130, 300, 1100};
  Ints sizes(1 + below(4));
  do {
    for (int64_t& size : sizes) {
      size = lengths[below(std::ssize(lengths))];
    }
  } while (kr::product(sizes) > most_elements);
  return sizes;
}

Ints Samples::broadcastable_to(Ints sizes) {
  if (below(4) == 0) {
    sizes.erase(sizes.begin(), sizes.begin() + below(std::ssize(sizes)));
  }
  for (int64_t& size : sizes) {
    size = below(3) == 0 ? 1 : size;
  }
  return sizes;
}

Tensor Samples::whole(const Ints& sizes, DType dtype, int64_t low, int64_t high) {
  return scattered(sizes, dtype, [&] { return static_cast<double>(low + below(high - low + 1)); });
}

Tensor Samples::real(const Ints& sizes, DType dtype, double low, double high) {
  return scattered(sizes, dtype, [&] {
    return low + (high - low) * 0x1p-30 * static_cast<double>(below(1 << 30));
  });
}

Tensor Samples::scattered(const Ints& sizes, DType dtype, const std::function<double()>& next) {
  Ints order(sizes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (below(2) == 0) {
    for (size_t d = 0; d < order.size(); ++d) {
      std::swap(order[d], order[below(static_cast<int64_t>(d) + 1)]);
    }
  }

  const bool has_gaps = below(2) == 0;
  Ints strides(sizes.size());
  int64_t span = has_gaps ? 1 + below(2) : 1;
  for (const int64_t d : order) {
    strides[d] = span;
    span = span * sizes[d] + (has_gaps ? below(3) : 0);
  }

  const int64_t offset = below(5);
  Tensor tensor = Tensor::empty({offset + span}, dtype).restrided(sizes, strides, offset);
  for_each_position(sizes,
                    [&](const Ints& position) { store(address(tensor, position), dtype, next()); });
  return tensor;
}
