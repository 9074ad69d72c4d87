// A call from words such as `float32[2, 3]` and `dim=1`.
#pragma once

#include <keyrail/operator.hpp>

namespace keyrail::cli {

/// A full set of arguments. Its tensors are on `device`, and hold ones if they are floating and
/// zeroes if not. A call with no tensor is given that device, if it takes one.
std::vector<Value> make_up_arguments(Operator op, const std::vector<std::string>& words,
                                     Device device);

}  // namespace keyrail::cli
