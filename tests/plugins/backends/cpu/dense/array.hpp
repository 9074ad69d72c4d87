// Inputs for the kernels, and a plain copy of any tensor for the references to work on.
#pragma once

#include <keyrail/operator.hpp>

#include "support/checks.hpp"

/// Row-major doubles.
struct Array {
  /// Of zeros.
  explicit Array(Ints sizes);
  /// Reads through the strides, with no kernel involved.
  Array(const kr::Tensor& tensor);

  /// A dimension of size 1 takes any index, and extra leading indices are ignored.
  double& operator()(const Ints& index) { return values[position_of(index)]; }
  double operator()(const Ints& index) const { return values[position_of(index)]; }

  Ints sizes;
  std::vector<double> values;

 private:
  int64_t position_of(const Ints& index) const;
};

/// Every index of a tensor of these sizes, in row-major order.
std::vector<Ints> indices_of(const Ints& sizes);

enum class Arrangement {
  row_major,
  column_major,
  channels_last,
  /// Row-major with a gap after each element, and an offset.
  spread
};

struct Storing {
  kr::DType dtype = kr::DType::float32;
  Arrangement arrangement = Arrangement::row_major;
  bool is_constant = false;
};

/// Whole numbers from -3 to 3 in a fixed pseudo-random order. Sums of their products are exact in
/// float32, so a result must equal its reference whatever the order of summing.
kr::Tensor small_integers(const Ints& sizes, const Storing& storing = {});

void set_element(const kr::Tensor& tensor, const Ints& index, double value);

/// The largest difference, after `expected` is converted to the tensor's dtype. NaN matches only
/// NaN, and other sizes are infinitely far.
double distance(const kr::Tensor& actual, const Array& expected);

template <class Result = kr::Tensor, class... Args>
Result aten(const std::string& name, const Args&... args) {
  return kr::Operator("aten::" + name).call<Result>(args...);
}
