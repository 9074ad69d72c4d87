#pragma once

#include "aliasing.hpp"
#include "settings.hpp"

namespace keyrail::model {

/// The operator `TYPE::wrap` of a wrapper type. Loads its plugin.
const kr_operator* find_weight_wrapper(const std::string& type);

/// Whether it is a resolved call of a product, an embedding or a transpose on the way to one.
bool reads_matrices(const Node& node);
/// What the settings' wrapper makes of a matrix. `name` is for errors.
Tensor wrap_weight(const Tensor& matrix, std::string_view name, const Settings& settings);

/// Replaces each matrix of floats that a product or an embedding reads, and that nothing writes,
/// with what the settings' wrapper makes of it on their device. Runs before `place_weights`.
void wrap_weights(Graph& graph, const Aliasing& aliasing, const Settings& settings);

}  // namespace keyrail::model
