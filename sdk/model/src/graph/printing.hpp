// Graphs and their parts, written out. All but the JSON is safe for a terminal.
#pragma once

#include "function.hpp"

namespace keyrail::model {

/// "float32[s0, 3]" or "int".
std::string to_text(const Type& type, const Graph& graph);
/// "layer1.conv (model.py:12)", or empty if nothing is known.
std::string to_text(const Site& site);
/// "s0 + 1 in [4, 11]".
std::string to_text(const Range& range, const Graph& graph);
std::string_view name_of(NodeKind kind);

std::string to_text(const Function& function);
std::string to_json(const Function& function);

}  // namespace keyrail::model
