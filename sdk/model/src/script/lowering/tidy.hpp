#pragma once

#include "graph/graph.hpp"

namespace keyrail::script {

/// Clears away what lowering leaves behind: values that were built and never used, and the
/// variables of discarded code. A list of constant ints that only operators read becomes a
/// constant.
void tidy(model::Graph& graph);

}  // namespace keyrail::script
