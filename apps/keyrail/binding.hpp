#pragma once

#include "arguments.hpp"

#include <keyrail/model.hpp>

namespace keyrail::cli {

struct Inputs {
  /// One for each of the method's slots.
  std::vector<Value> values;
  /// For messages: "x = image.npy".
  std::vector<std::string> sources;
};

/// Places arguments that have a name or a position, then the other tensors in the free tensor
/// slots, and literals in the rest. A literal's tuples and lists are flattened, unless the slot
/// takes a container. Tensors that are left over go in a script's first container of tensors. Their
/// types and shapes are the model's to check.
Inputs bind_arguments(const Method& method, const std::vector<Argument>& arguments);

}  // namespace keyrail::cli
