#pragma once

#include "graph/graph.hpp"

namespace keyrail::model {

/// If the device's backend has the extension "compile", replaces the nodes that it claims with the
/// parts that it makes of them, and drops the weights that only those use. For a graph that is
/// verified but not resolved, with its weights on the host.
void compile_parts(Graph& graph, Device device);

}  // namespace keyrail::model
