#pragma once

#include "aliasing.hpp"
#include "settings.hpp"

namespace keyrail::model {

/// Puts the graph's weights on the model's device: on the host they stay where they are, and
/// elsewhere each storage is uploaded once. Those that no run writes to become KR_STORAGE_CONSTANT.
/// Returns whether there are any others.
bool place_weights(Graph& graph, const Aliasing& aliasing, const Settings& settings);

}  // namespace keyrail::model
