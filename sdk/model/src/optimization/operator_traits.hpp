// What the tracer needs to know of an operator before it records a call.
#pragma once

#include <keyrail/operator.hpp>

namespace keyrail::model {

bool holds_tensors(const kr_argument* formal);
bool reads_only_sizes(Operator op);
/// In training, norms write to their statistics and attention draws random numbers, though neither
/// schema says so.
bool has_hidden_effect(Operator op, std::span<const kr_value> args);
/// Nothing says that another plugin's kernel for every device keeps away from elements.
bool runs_foreign_kernel(Operator op, Device meta);
/// The passes would find nothing to fuse in these, so their decompositions are traced.
bool hides_layers(Operator op);

}  // namespace keyrail::model
