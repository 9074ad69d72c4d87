// Python's operations on numbers. An int that leaves 64 bits is an error.
#pragma once

#include <keyrail/scalar.hpp>

#include <string_view>

namespace keyrail::model {

struct Arithmetic {
  static constexpr size_t max_arity = 3;

  /// As in Python's `operator` and `math` modules: "floordiv", "sqrt".
  std::string_view name;
  /// Its infix sign, if it has one.
  std::string_view sign;
  size_t arity;
  Scalar (*apply)(const Scalar* operands);
};

/// NULL if there is none of that name.
const Arithmetic* find_arithmetic(std::string_view name);

}  // namespace keyrail::model
