// Turns one of an export's graphs into nodes. Its higher-order operators are in higher_order.cpp.
#pragma once

#include "limits.hpp"
#include "types.hpp"

namespace keyrail::model {

/// What all the graphs of one export share.
struct GraphContext {
  explicit GraphContext(Graph& graph) : graph(graph), types(graph.symbols) {}

  VariableId add(Variable variable) {
    variable_limit.check(graph.variables.size() + 1);
    return graph.add(std::move(variable));
  }

  Graph& graph;
  TypeReader types;
  /// How often each name was taken. An export's subgraphs reuse the names of other graphs.
  std::map<std::string, size_t, std::less<>> name_counts = {};
  std::optional<VariableId> device = {};
  size_t site_bytes = 0;
};

class BlockReader {
 public:
  /// Adds to `block`. A subgraph has the site of its node, and may lie in a region under autocast.
  BlockReader(GraphContext& context, JsonView source, Block& block, Site enclosing = {},
              std::optional<DType> autocast = {})
      : context_(context),
        source_(source),
        block_(block),
        enclosing_(std::move(enclosing)),
        autocast_(autocast) {}

  /// A new variable for one of the graph's inputs, or for a node's output. `argument` names it.
  VariableId define(JsonView argument);
  /// Makes one of the graph's inputs stand for a variable that exists.
  void bind(JsonView argument, VariableId variable);
  VariableId constant(Value value);
  VariableId find(const std::string& name) const;

  /// Once the inputs are defined or bound: reads the nodes, and returns the graph's outputs.
  std::vector<VariableId> read();

 private:
  using Arguments = std::span<const JsonView>;
  using Variables = std::vector<VariableId>;

  VariableId define(const std::string& name, Type type);
  VariableId define_tensor(const std::string& name);
  void set_name(const std::string& name, VariableId variable);

  VariableId use(JsonView argument);
  VariableId use_tensor(const std::string& name);
  VariableId use_list(JsonView choice);
  VariableId use_item(JsonView list, JsonView item);
  /// The variables in these named arguments, with lists spread out.
  Variables use_spread(Arguments inputs);

  void read_node(JsonView node);
  void read_call(const std::string& op, Arguments inputs, Arguments outputs);
  void read_arithmetic(const Arithmetic& operation, Arguments inputs, Arguments outputs);
  std::optional<DType> cast_for(std::string_view op, Arguments inputs, Arguments outputs);
  /// Defines the outputs of a call, adds it, and unpacks those that are lists.
  void add_call(Node node, Arguments outputs);
  /// A copy that the export did not write, in another dtype if one is given.
  VariableId add_copy(VariableId source, std::optional<DType> dtype = {});
  /// Defines the outputs with lists spread out, and adds the node.
  void add_spread(Node node, Arguments outputs);
  void add(Node node);

  /// Fails as unsupported for one that it does not know.
  void read_higher_order(std::string_view name, Arguments inputs, Arguments outputs);
  void read_cond(Arguments inputs, Arguments outputs);
  void read_while_loop(Arguments inputs, Arguments outputs);
  void read_scan(JsonView body, Arguments carried, JsonView rows, JsonView captured,
                 Arguments outputs);
  void read_region(Arguments inputs, Arguments outputs, std::optional<DType> autocast);
  void read_with_effects(Arguments inputs, Arguments outputs);
  void read_functionalized(Arguments inputs, Arguments outputs);
  /// A subgraph whose first inputs become parameters, and whose others stand for `captured`.
  Block read_subgraph(JsonView input, size_t parameter_count, const Variables& captured);

  GraphContext& context_;
  JsonView source_;
  Block& block_;
  Site enclosing_;
  std::optional<DType> autocast_;
  std::map<std::string, VariableId, std::less<>> names_;
  /// These two belong to the node that is being read.
  Site site_;
  std::optional<DType> cast_;
};

/// "aten::add.Tensor" for "torch.ops.aten.add.Tensor". Any other target stays as it is.
std::string operator_name(std::string_view target);

}  // namespace keyrail::model
