// Host tensors to and from plain numbers, with no operator involved.
#pragma once

#include <keyrail/tensor.hpp>

#include <functional>
#include <vector>

namespace keyrail::conform {

/// A contiguous tensor whose element `i` is `element(i)`, cast. A complex element takes two.
Tensor tabulate(IntList sizes, DType dtype, const std::function<Scalar(int64_t)>& element);

/// The elements in row-major order, from any device. A complex one gives two.
std::vector<double> reals_of(const Tensor& tensor);
/// The same for integers. A bool is read as its byte, which may be neither 0 nor 1.
std::vector<int64_t> integers_of(const Tensor& tensor);

/// A contiguous copy on the host, which shares nothing.
Tensor contiguous_copy(const Tensor& tensor);

/// With that many significant digits.
std::string digits(double number, int count);

inline bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

/// Of a floating dtype, or the parts of a complex one.
struct FloatFormat {
  /// The distance from 1 to the next number.
  double epsilon;
  double least_normal;
  double greatest;
};
FloatFormat format_of(DType dtype);

}  // namespace keyrail::conform
