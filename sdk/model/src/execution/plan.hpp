// A graph made ready to run: flat steps with jumps, over constants and registers with known lives.
// A plan borrows from its graph.
#pragma once

#include "aliasing.hpp"
#include "operator_call.hpp"
#include "settings.hpp"

namespace keyrail::model {

using Register = uint32_t;

enum class Action {
  /// Does what the node's kind says, for a kind with no action of its own.
  node,
  call,
  builtin,
  get,
  /// Calls `callee`.
  invoke,
  /// Sets each target to its source, in order.
  move,
  /// Makes a new list of `constant`.
  copy_constant,
  /// Brings its target into `dim_order`.
  restore,
  jump,
  /// Jumps if its source is false.
  jump_unless,
  /// Jumps back, and gives the host a chance to stop a loop that may never end.
  jump_back,
  /// Tells the host that `number` of the body's nodes are done.
  report,
  /// Notes that the steps after it, up to an `end`, are a clean-up, and jumps over them.
  defer,
  /// Runs the last `number` clean-ups that were noted.
  clean_up,
  /// Runs the steps after it, up to an `end`, for each row, and jumps over them. Its targets are
  /// the node's outputs, then the block's parameters, then the block's results.
  scan,
  /// Returns from the plan, from a clean-up or from a scan's block.
  end,
  /// Fails with the node's obstacle.
  refuse,
};

struct Plan;

struct Step {
  Action action;
  /// For a jump, the index of a step.
  uint32_t number = 0;
  std::vector<ValueSource> sources = {};
  std::vector<Register> targets = {};
  /// The registers whose last use this is.
  std::vector<Register> dying = {};
  /// NULL for the steps at the end of the body.
  const Node* node = nullptr;
  kr_site site = {};
  const script::Builtin* builtin = nullptr;
  const Arithmetic* arithmetic = nullptr;
  /// Whoever plans the node's callee sets it.
  const Plan* callee = nullptr;
  std::unique_ptr<OperatorCall> call = {};
  const Value* constant = nullptr;
  IntList dim_order = {};
};

struct Plan {
  const Graph* graph = nullptr;
  /// For the chain of calls in an error. Empty for a graph that calls no other.
  std::string name;
  std::vector<Step> steps;
  script::Data constants;
  /// The first registers take the parameters, and the next hold the results after a run.
  size_t parameter_count = 0;
  size_t register_count = 0;
};

/// For a graph that is verified, whose calls are resolved and whose weights are on the settings'
/// device. With no `aliasing`, strides are left as operators choose them.
Plan make_plan(const Graph& graph, const Aliasing* aliasing, const Settings& settings);

}  // namespace keyrail::model
