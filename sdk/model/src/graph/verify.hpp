#pragma once

#include "graph.hpp"

namespace keyrail::model {

/// Blocks nest at most this deep. Each `elif` is one level.
inline constexpr size_t max_block_depth = 500;

/// Fails unless each variable is defined once and before its uses, and each node has the inputs,
/// outputs and blocks that its kind calls for. Later stages rely on that, and not on types.
void verify(const Graph& graph);

}  // namespace keyrail::model
