// What the suites share: a way to read an error, and printing for the SDK's types.
#pragma once

#include <doctest/doctest.h>
#include <keyrail/tensor.hpp>

#include <ostream>
#include <string>
#include <vector>

namespace kr = keyrail;

/// The text of the Error that `body` throws, for `CHECK(error_of(...) == Contains("..."))`.
template <class Body>
doctest::String error_of(Body&& body) {
  try {
    body();
  } catch (const kr::Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

using doctest::Contains;

/// A tensor's sizes, in a form that can be compared with `Ints{2, 3}`.
using Ints = std::vector<int64_t>;
inline Ints sizes_of(const kr::Tensor& tensor) {
  return {tensor.sizes().begin(), tensor.sizes().end()};
}

template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& items) {
    String out = "[";
    for (size_t i = 0; i < items.size(); ++i) {
      out += (i > 0 ? String(", ") : String()) + toString(T(items[i]));
    }
    return out + "]";
  }
};
