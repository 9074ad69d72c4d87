// What an export assumes of its dynamic inputs.
#pragma once

#include "graph/function.hpp"
#include "types.hpp"

namespace keyrail::model {

std::vector<Range> read_ranges(JsonView program, TypeReader& types);

/// Leaves out those that speak of anything but the sizes and numbers given, such as strides.
std::vector<Guard> read_guards(JsonView program, const Function& function);

}  // namespace keyrail::model
