#include "cases/numbers.hpp"

#include <keyrail/elements.hpp>

#include <cfloat>
#include <cstdio>

namespace keyrail::conform {
namespace {

template <class Number>
std::vector<Number> read_as(const Tensor& tensor) {
  const Tensor flat = flat_elements(tensor);
  const DType dtype = flat.dtype() == DType::boolean ? DType::uint8 : flat.dtype();
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    const auto* const first = reinterpret_cast<const T*>(flat.bytes());
    return std::vector<Number>(first, first + flat.numel());
  });
}

}  // namespace

Tensor tabulate(IntList sizes, DType dtype, const std::function<Scalar(int64_t)>& element) {
  Tensor tensor = Tensor::empty(sizes, dtype);
  visit_dtype(real_dtype(dtype), [&]<class T>(std::type_identity<T>) {
    auto* const elements = reinterpret_cast<T*>(tensor.bytes());
    for (size_t i = 0; i < tensor.nbytes() / sizeof(T); ++i) {
      elements[i] = element(static_cast<int64_t>(i)).to<T>();
    }
  });
  return tensor;
}

std::vector<double> reals_of(const Tensor& tensor) { return read_as<double>(tensor); }
std::vector<int64_t> integers_of(const Tensor& tensor) { return read_as<int64_t>(tensor); }

Tensor contiguous_copy(const Tensor& tensor) {
  Tensor copy = Tensor::empty(tensor.sizes(), tensor.dtype());
  assign_flat_elements(copy, flat_elements(tensor));
  return copy;
}

std::string digits(double number, int count) {
  std::string shown(32, '\0');
  shown.resize(std::snprintf(shown.data(), shown.size(), "%.*g", count, number));
  return shown;
}

FloatFormat format_of(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::float16:
      return {0x1p-10, 0x1p-14, 65504};
    case DType::bfloat16:
      return {0x1p-7, FLT_MIN, 0x1.fep127};
    case DType::float32:
      return {FLT_EPSILON, FLT_MIN, FLT_MAX};
    default:
      return {DBL_EPSILON, DBL_MIN, DBL_MAX};
  }
}

}  // namespace keyrail::conform
