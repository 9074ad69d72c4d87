#pragma once

#include "graph.hpp"

namespace keyrail::model {

/// Fails unless each node has the inputs, outputs and blocks that its kind calls for. Later stages
/// rely on that.
void verify(const Block& block);

}  // namespace keyrail::model
