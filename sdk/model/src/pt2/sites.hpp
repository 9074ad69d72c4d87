#pragma once

#include "graph/graph.hpp"
#include "json.hpp"

namespace keyrail::model {

/// From a node's metadata: its innermost module, and the innermost line outside PyTorch itself.
Site read_site(Json node);

}  // namespace keyrail::model
