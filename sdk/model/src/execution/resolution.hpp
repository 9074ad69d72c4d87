// Matches a graph's calls with the registered operators.
#pragma once

#include "graph/graph.hpp"

#include <keyrail/scope.hpp>

namespace keyrail::model {

/// Gives each call its operator and the positions of its inputs, or else an obstacle.
void resolve_operators(Graph& graph, Device device, Fallback fallback);

/// Fails, listing them all, if there are obstacles that no run can get past.
void require_runnable(const Graph& graph);

/// "aten::add" for "aten::add.Tensor".
inline std::string_view without_overload(std::string_view op) { return op.substr(0, op.find('.')); }

}  // namespace keyrail::model
