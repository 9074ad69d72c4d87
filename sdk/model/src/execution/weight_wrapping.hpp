#pragma once

#include "aliasing.hpp"
#include "settings.hpp"

namespace keyrail::model {

/// The operator `TYPE::wrap` of a wrapper type. Loads its plugin.
const kr_operator* find_weight_wrapper(const std::string& type);

/// Replaces each matrix of floats that a product or an embedding reads, and that nothing writes,
/// with what the settings' wrapper makes of it on their device. Runs before `place_weights`.
void wrap_weights(Graph& graph, const Aliasing& aliasing, const Settings& settings);

}  // namespace keyrail::model
