// How the inputs and outputs of an export nest.
#pragma once

#include "graph/function.hpp"
#include "json.hpp"

namespace keyrail::model {

/// Sets `function.parameters` and `function.result` from a GraphModule.
void read_nesting(JsonView module, Function& function);

}  // namespace keyrail::model
