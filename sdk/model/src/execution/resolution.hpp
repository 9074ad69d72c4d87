// Matches a graph's calls with the registered operators.
#pragma once

#include "graph/graph.hpp"

#include <keyrail/scope.hpp>

#include <map>
#include <set>

namespace keyrail::model {

/// Gives each call its operator and the positions of its inputs, or else an obstacle. With no
/// device, an operator needs no kernel.
void resolve_operators(Graph& graph, std::optional<Device> device, Fallback fallback);

/// What no run of a graph can get past.
struct Barriers {
  /// The operators that each obstacle stops.
  std::map<std::string, std::set<std::string>> obstacles;
  /// At one of those, or at a `raise`.
  bool always_fails = false;

  friend bool operator==(const Barriers&, const Barriers&) = default;
};

using BarriersOfCallees = std::map<const script::Procedure*, Barriers>;

Barriers barriers_of(const Graph& graph, const BarriersOfCallees& callees = {});

/// Fails, listing them all, if there are obstacles.
void require_runnable(const Barriers& barriers);
inline void require_runnable(const Graph& graph) { require_runnable(barriers_of(graph)); }

/// "aten::add" for "aten::add.Tensor".
inline std::string_view without_overload(std::string_view op) { return op.substr(0, op.find('.')); }

}  // namespace keyrail::model
