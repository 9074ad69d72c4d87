// A model's program, whatever file it came from.
//
// Note [Graphs]
// Each variable is defined once: as a constant, a block's parameter or a node's output. A node may
// use any variable defined before it, in its own block or an enclosing one. Nodes run in order.
// Operators may write to their arguments, so that order matters beyond the flow of values.
//
// Note [Exits]
// `leave`, `next`, `finish` and `raise` are exits, and so is a branch whose blocks both end in one,
// a `with` whose body does, and a `repeat` that no `leave` ends. An exit is the last node of its
// block, and that block has no results. So `break`, `continue` and an early `return` need no flags:
//
//   x1 = repeat(x0)                      while x < n:
//     do(x):                               x = f(x)
//       branch(aten::lt(x, n))
//         then: yield
//         else: leave(x)
//       yield invoke f(x)
//
// A `for` also carries its counter. Exits do not cross a `loop`, a `scan` or a `with`'s clean-up.
#pragma once

#include "expression.hpp"
#include "script/types.hpp"

#include <keyrail/value.hpp>

#include <string>
#include <vector>

namespace keyrail::script {
struct Callback;
struct Procedure;
}  // namespace keyrail::script

namespace keyrail::model {

/// An index into Graph::variables.
using VariableId = uint32_t;

/// What is known of a value before the model runs.
struct Type {
  static Type of(const script::Type& type) {
    return {.kind = script::kind_of(type), .declared = type};
  }

  kr_kind kind = KR_KIND_NONE;
  std::optional<DType> dtype = {};
  std::optional<std::vector<Expression>> sizes = {};
  /// The dimensions from outermost to innermost, if the author's tensor filled its storage densely.
  std::optional<std::vector<int64_t>> dim_order = {};
  /// For a number: its formula.
  Expression value = {};
  /// Every variable of a script has one.
  std::optional<script::Type> declared = {};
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
  /// For a constant or a weight. A constant list is a new list wherever it is used.
  Value value = {};
};

struct Site {
  /// Empty in a script, whose modules share code: there the running module gives it.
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
  /// Spreads a list or a tuple over its outputs.
  unpack,
  /// Gives the results of its first block if its one input is true, else those of its second.
  branch,
  /// Starts from its inputs and, while its first block gives true for them, replaces them with the
  /// results of its second.
  loop,
  /// Runs its block on the first `carried` inputs and each row of the others in turn. The block's
  /// first `carried` results go on to the next row, and the rest are stacked.
  scan,

  /// Calls the script::Builtin `name`. It has one output, or none to drop it.
  builtin,
  /// Calls `callee` with an input for each parameter. It has one output, or none to drop it.
  invoke,
  /// The same for the method `name` of its first input, which is looked up when it runs.
  method,
  /// The same for `callback`, which the host knows as `name`.
  callback,
  /// Gathers its inputs into a tuple, which is a named one if its output's type is.
  tuple,
  /// Makes a dict of its inputs: a key, its value, the next key and so on.
  dict,
  /// Makes an instance of its output's class. Its inputs fill the first slots, and the rest are
  /// None. For a member of an enumeration they are its name and its value.
  object,
  /// Reads slot `index` of an object or a tuple. `name` is the field's, for people.
  get,
  /// Writes its second input to slot `index` of its first, an object. It has no output.
  set,
  /// Gives its input under its output's type. It checks nothing and costs nothing.
  cast,
  /// Whether its input is an instance of `tested`.
  test,
  /// Runs its block on its inputs, then on the block's results, and so on until an exit.
  repeat,
  /// Ends the nearest `repeat`, whose outputs are its inputs. See Note [Exits].
  leave,
  /// Starts the nearest `repeat`'s block again, on its inputs.
  next,
  /// Ends the graph, whose one result is its input.
  finish,
  /// Fails with an exception of the class `name`, "builtins.ValueError". Its input is the message.
  raise,
  /// Gives the results of its first block. However that is left, even by an error, it then runs its
  /// second, the clean-up, which has no results. It has no inputs: `__enter__` comes before it.
  with,
};

inline bool is_jump(NodeKind kind) {
  return kind == NodeKind::leave || kind == NodeKind::next || kind == NodeKind::finish;
}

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
  /// Why it cannot run, or empty. Such a node has no blocks, and may lack inputs.
  std::string obstacle = {};
  uint32_t index = 0;
  /// Its script::Program owns it.
  const script::Procedure* callee = nullptr;
  std::shared_ptr<const script::Callback> callback = {};
  script::Type tested = {};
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

/// The class of its declared type, or none.
inline script::ClassPtr class_of(const Graph& graph, VariableId id) {
  const std::optional<script::Type>& type = graph.variables[id].type.declared;
  return type ? type->definition() : nullptr;
}

/// Visits the nodes of a Block or a const Block, each before those within it.
template <class AnyBlock, class Visit>
void for_each_node(AnyBlock& block, const Visit& visit) {
  for (auto& node : block.nodes) {
    visit(node);
    for (auto& inner : node.blocks) {
      for_each_node(inner, visit);
    }
  }
}

}  // namespace keyrail::model
