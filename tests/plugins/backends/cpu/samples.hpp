// Tensors made and read one element at a time, so that no kernel checks itself.
#pragma once

#include <keyrail/operator.hpp>

#include <cmath>
#include <functional>
#include <limits>

#include "support/checks.hpp"

using Reals = std::vector<double>;
using kr::DType;
using kr::Tensor;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::array single_dtypes = {DType::float32, DType::float16, DType::bfloat16};

template <class Result = Tensor, class... Args>
Result aten(const std::string& name, const Args&... args) {
  return kr::Operator("aten::" + name).call<Result>(args...);
}

/// In row-major order.
void for_each_position(const Ints& sizes, const std::function<void(const Ints&)>& visit);

/// The tensor broadcasts to the sizes that `position` is in.
double element(const Tensor& tensor, const Ints& position);
Reals elements(const Tensor& tensor);
/// `value_at` of each position, in row-major order.
Reals tabulate(const Ints& sizes, const std::function<double(const Ints&)>& value_at);
/// What `value` becomes when it is stored in that dtype.
double stored_as(DType dtype, double value);

Tensor tensor_of(const Reals& values, DType dtype = DType::float32);
Tensor tensor_of(const Reals& values, const Ints& sizes, DType dtype = DType::float32);

/// Each element is within `tolerance` times the greater of 1 and the expected magnitude, once the
/// expected value has been stored in the tensor's dtype.
void check_elements(const Tensor& actual, const Reals& expected, double tolerance = 0);
/// A few roundings in that dtype.
double tolerance_of(DType dtype);

/// A seeded source of shapes, layouts and values.
class Samples {
 public:
  explicit Samples(uint64_t seed) : state_(seed) {}

  int64_t below(int64_t limit);
  /// Up to four dimensions, with lengths on both sides of each vector and tile size.
  Ints sizes(int64_t most_elements = 3000);
  /// Some dimensions dropped from the front, and some set to 1.
  Ints broadcastable_to(Ints sizes);
  /// Whole numbers in [low, high], with the dimensions in any order, gaps and an offset.
  Tensor whole(const Ints& sizes, DType dtype, int64_t low, int64_t high);
  /// The same for floats with fractions.
  Tensor real(const Ints& sizes, DType dtype, double low, double high);

 private:
  Tensor scattered(const Ints& sizes, DType dtype, const std::function<double()>& next);

  uint64_t state_;
};
