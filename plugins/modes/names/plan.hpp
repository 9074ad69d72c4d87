// What the plugin works out once for each operator, from its name, flags and schema.
#pragma once

#include <keyrail/operator.hpp>

namespace keyrail::names {

class NamedCall;

/// Checks the operands' names, runs the call and names its results.
using Rule = void (*)(NamedCall& call);

struct Plan {
  const kr_operator* op;
  Rule rule;
  /// For `by_labels`. See Note [Labels].
  std::string_view labels;
  // Positions of arguments: the tensors and lists of them that are read, those given as out=, and
  // those that hold dimensions.
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outs;
  std::vector<uint32_t> dims;
};

const Plan& plan_for(const kr_operator* op);

}  // namespace keyrail::names
