#pragma once

#include "graph/graph.hpp"
#include "json.hpp"

namespace keyrail::model {

/// From a node's metadata: its innermost module, and the innermost line outside PyTorch itself.
/// What it does not tell is taken from `enclosing`.
Site read_site(JsonView node, const Site& enclosing);

}  // namespace keyrail::model
