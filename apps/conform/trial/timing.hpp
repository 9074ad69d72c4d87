#pragma once

#include <keyrail/operator.hpp>

namespace keyrail::conform {

/// The median time of a call whose arguments are on `device`, with the wait for its result.
double seconds_per_call(Operator op, std::span<const kr_value> args, Device device);

}  // namespace keyrail::conform
