// A graph made ready to run: constants are boxed, and other values have registers with known lives.
// A plan borrows from its graph.
#pragma once

#include "aliasing.hpp"

namespace keyrail::model {

using Register = uint32_t;
inline constexpr Register no_register = UINT32_MAX;

/// Where a value is found.
struct Source {
  /// Without one, it is `constant`.
  Register location = no_register;
  kr_value constant = {};
};

enum class Action {
  call,
  /// A call to `view` or its kin, which may copy instead. See Note [Strides].
  view,
  /// Brings its target into `dim_order`.
  restore,
  arithmetic,
  list,
  unpack,
  branch,
  loop,
  scan,
  /// Fails with the node's obstacle.
  refuse,
};

struct Step;

struct Routine {
  /// no_register for one that is a constant.
  std::vector<Register> parameters;
  std::vector<Step> steps;
  std::vector<Source> results;
  /// The registers that are freed once the results have been read.
  std::vector<Register> dying;
};

struct Step {
  Action action;
  const Node* node;
  kr_site site;
  /// For a call, in the order of the schema.
  std::vector<Source> sources = {};
  std::vector<Register> targets = {};
  /// The registers whose last use this is.
  std::vector<Register> dying = {};
  const kr_operator* op = nullptr;
  /// For a view: the operator for a tensor that is not contiguous.
  const kr_operator* copying_op = nullptr;
  const Arithmetic* arithmetic = nullptr;
  IntList dim_order = {};
  std::vector<Routine> routines = {};
};

struct Plan {
  Routine body;
  size_t register_count = 0;
};

/// For a graph whose calls are resolved and whose weights are on `device`.
Plan make_plan(const Graph& graph, const Aliasing& aliasing, Device device);

}  // namespace keyrail::model
