#pragma once

#include <keyrail/value.hpp>

namespace keyrail::compare {

/// What is left unset goes by the dtype. Integers and bools must be equal.
struct Tolerance {
  std::optional<double> rtol;
  std::optional<double> atol;
};

/// How a result departs from the reference's, as the rest of a sentence about it. Nothing if it
/// does not. A NaN matches a NaN.
std::optional<std::string> difference(const kr_value& actual, const kr_value& expected,
                                      const Tolerance& tolerance);

}  // namespace keyrail::compare
