// A model's program, whatever file it came from.
//
// Note [Graphs]
// Each variable is defined once: as a constant, a block's parameter or a node's output. A node may
// use any variable defined before it, in its own block or an enclosing one. Nodes run in order.
// Operators may write to their arguments, so that order matters beyond the flow of values.
#pragma once

#include "expression.hpp"

#include <keyrail/value.hpp>

#include <string>
#include <vector>

namespace keyrail::model {

/// An index into Graph::variables.
using VariableId = uint32_t;

/// What is known of a value before the model runs.
struct Type {
  kr_kind kind = KR_NONE;
  std::optional<DType> dtype = {};
  std::optional<std::vector<Expression>> sizes = {};
  /// The dimensions from outermost to innermost, if the author's tensor filled its storage densely.
  std::optional<std::vector<int64_t>> dim_order = {};
  /// For a number: its formula.
  Expression value = {};
};

enum class Origin {
  computed,
  constant,
  /// A tensor that belongs to the model. It keeps what is written to it from one run to the next.
  weight,
  /// The device that the model is loaded on.
  device,
};

struct Variable {
  /// Empty for constants and lists that were written in place.
  std::string name = {};
  Type type = {};
  Origin origin = Origin::computed;
  /// For a constant or a weight.
  Value value = {};
};

struct Site {
  std::string module_path = {};
  std::string file = {};
  uint32_t line = 0;
};

enum class NodeKind {
  /// Calls the operator `name`. It has one output for each result, or none to drop them all.
  call,
  /// Applies the Arithmetic `name` to numbers.
  arithmetic,
  /// Gathers its inputs into one list.
  list,
  /// Spreads a list of tensors over its outputs.
  unpack,
  /// Gives the results of its first block if its one input is true, else those of its second.
  branch,
  /// Starts from its inputs and, while its first block gives true for them, replaces them with the
  /// results of its second.
  loop,
  /// Runs its block on the first `carried` inputs and each row of the others in turn. The block's
  /// first `carried` results go on to the next row, and the rest are stacked.
  scan,
};

struct Input {
  VariableId variable;
  /// The name in the schema. Empty for one given by position.
  std::string name = {};
  /// For a resolved call: its place in the schema.
  uint32_t position = 0;
};

struct Node;

struct Block {
  std::vector<VariableId> parameters;
  std::vector<Node> nodes;
  std::vector<VariableId> results;
};

struct Node {
  NodeKind kind;
  std::string name = {};
  std::vector<Input> inputs = {};
  std::vector<VariableId> outputs = {};
  std::vector<Block> blocks = {};
  size_t carried = 0;
  Site site = {};
  /// For a resolved call.
  const kr_operator* op = nullptr;
  /// Why it cannot run, or empty. Such a node may lack inputs and blocks.
  std::string obstacle = {};
};

struct Graph {
  VariableId add(Variable variable) {
    variables.push_back(std::move(variable));
    return static_cast<VariableId>(variables.size() - 1);
  }

  std::vector<Variable> variables;
  /// The names of the symbols in types.
  std::vector<std::string> symbols;
  Block body;
};

}  // namespace keyrail::model
