// Graphs and their parts, written out. All but the JSON is safe for a terminal.
#pragma once

#include "function.hpp"

namespace keyrail::model {

/// "float32[s0, 3]" or "int".
std::string to_text(const Type& type, const Graph& graph);
/// "layer1.conv (model.py:12)", or empty if nothing is known.
std::string to_text(const Site& site);
/// Its ranges and guards: "4 <= s0 + 1 <= 11".
std::vector<std::string> requirements_of(const Function& function);
/// Saved programs hold these names.
std::string_view name_of(NodeKind kind);
std::optional<NodeKind> find_node_kind(std::string_view name);

std::string to_text(const Function& function);
/// `callees` are the functions that its invoke nodes name, and that theirs do.
std::string to_json(const Function& function, std::span<const Function> callees = {});

}  // namespace keyrail::model
