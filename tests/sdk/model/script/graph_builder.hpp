// Procedures written node by node, for tests of what comes after the compiler.
#pragma once

#include "script/machine.hpp"

#include "support/checks.hpp"

namespace keyrail::script {

using model::NodeKind;
using Id = model::VariableId;
using Ids = std::vector<Id>;

class GraphBuilder {
 public:
  /// Gives the block's results for its parameters.
  using Body = std::function<Ids(const Ids&)>;

  GraphBuilder(Program& program, const std::string& name, size_t parameters)
      : procedure(program.add({name})), open_(&procedure.graph.body) {
    open_->parameters = fresh(parameters);
    procedure.parameters.resize(parameters, {"p", {}});
  }

  Id parameter(size_t index) const { return procedure.graph.body.parameters[index]; }

  Id constant(Value value) {
    return procedure.graph.add({.origin = model::Origin::constant, .value = std::move(value)});
  }

  /// Valid until the next is added. Lines count from 1, a node each.
  model::Node& add(NodeKind kind, const std::string& name, const Ids& inputs, size_t outputs = 1) {
    model::Node node{.kind = kind, .name = name, .outputs = fresh(outputs)};
    node.site = {.file = "f.py", .line = ++line_};
    node.inputs.reserve(inputs.size());
    for (const Id id : inputs) {
      node.inputs.push_back({id});
    }
    return open_->nodes.emplace_back(std::move(node));
  }

  Id one(NodeKind kind, const Ids& inputs) { return add(kind, "", inputs).outputs[0]; }

  Id builtin(const std::string& name, const Ids& inputs) {
    return add(NodeKind::builtin, name, inputs).outputs[0];
  }

  Id call(const std::string& op, const Ids& inputs) {
    return add(NodeKind::call, op, inputs).outputs[0];
  }

  Id invoke(const Procedure& callee, const Ids& inputs) {
    model::Node& node = add(NodeKind::invoke, "", inputs);
    node.callee = &callee;
    return node.outputs[0];
  }

  Id get(Id object, uint32_t index) {
    model::Node& node = add(NodeKind::get, "", {object});
    node.index = index;
    return node.outputs[0];
  }

  void set(Id object, uint32_t index, Id value) {
    add(NodeKind::set, "", {object, value}, 0).index = index;
  }

  Ids exit(NodeKind kind, const Ids& inputs, const std::string& name = "") {
    add(kind, name, inputs, 0);
    return {};
  }

  Ids compound(NodeKind kind, const Ids& inputs, size_t outputs, const std::vector<Body>& bodies) {
    std::vector<model::Block> blocks(bodies.size());
    for (size_t i = 0; i < bodies.size(); ++i) {
      model::Block* outer = std::exchange(open_, &blocks[i]);
      blocks[i].parameters = fresh(kind == NodeKind::repeat ? inputs.size() : 0);
      blocks[i].results = bodies[i](blocks[i].parameters);
      open_ = outer;
    }
    model::Node& node = add(kind, "", inputs, outputs);
    node.blocks = std::move(blocks);
    return node.outputs;
  }

  /// `if condition: EXIT(inputs)`.
  void exit_if(Id condition, NodeKind kind, const Ids& inputs, const std::string& name = "") {
    compound(
        NodeKind::branch, {condition}, 0,
        {[&](const Ids&) { return exit(kind, inputs, name); }, [](const Ids&) { return Ids(); }});
  }

  const Procedure& returning(Id result) {
    procedure.graph.body.results = {result};
    return procedure;
  }

  Procedure& procedure;

 private:
  Ids fresh(size_t count) {
    Ids ids(count);
    for (Id& id : ids) {
      id = procedure.graph.add({});
    }
    return ids;
  }

  model::Block* open_;
  uint32_t line_ = 0;
};

inline ClassPtr module_class(const std::string& name, const std::vector<std::string>& fields) {
  auto made = std::make_shared<Class>(Class{Class::Kind::module, name});
  made->fields.reserve(fields.size());
  for (const std::string& field : fields) {
    made->fields.push_back({field, {}});
  }
  return made;
}

}  // namespace keyrail::script
