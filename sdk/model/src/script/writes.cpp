#include "writes.hpp"

#include "builtins.hpp"
#include "execution/aliasing.hpp"
#include "execution/resolution.hpp"
#include "execution/weight_wrapping.hpp"
#include "graph/verify.hpp"
#include "reach.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

using model::Block;
using model::Node;
using model::NodeKind;
using model::VariableId;

enum class Mark { none, shallow, deep };

/// How a value relates to one that it came from.
enum class Link { same, part_of, holds };

bool may_hold_references(const Type& type) {
  return type.is(TypeKind::tensor) || type.is(TypeKind::variable) || type.is(TypeKind::any) ||
         std::ranges::any_of(type.parts(), may_hold_references);
}

bool passes_on_references(const Builtin& builtin) {
  return std::ranges::any_of(
      signatures_of(model::without_overload(builtin.name)), [&](const Signature& signature) {
        return signature.builtin == &builtin && may_hold_references(signature.result);
      });
}

/// Has a vertex for each variable, for each procedure's result, for each slot number, and one for
/// all that is put into lists and dicts.
class Flow {
 public:
  explicit Flow(const Reach& reach) : reach_(reach) {
    for (const Procedure* procedure : reach.procedures) {
      model::verify(procedure->graph);
      firsts_[procedure] = vertices_.size();
      vertices_.resize(vertices_.size() + procedure->graph.variables.size() + 1);
    }
    for (const Procedure* procedure : reach.procedures) {
      graph_ = procedure->graph;
      model::resolve_operators(graph_, std::nullopt, Fallback::allow);
      first_ = firsts_[procedure];
      result_ = result_of(*procedure);
      visit(graph_.body, nullptr);
      for (const VariableId id : graph_.body.results) {
        link(result_, at(id), Link::same);
      }
      for (VariableId id = 0; id < graph_.variables.size(); ++id) {
        vertices_[at(id)].is_state = graph_.variables[id].value.is_tensor();
      }
    }
  }

  void set_root_of(const Procedure& entry) {
    if (!entry.graph.body.parameters.empty()) {
      vertices_[firsts_[&entry] + entry.graph.body.parameters[0]].is_state = true;
    }
  }

  void spread(Writes& writes) {
    while (!pending_.empty()) {
      const auto [index, mark] = pending_.back();
      pending_.pop_back();
      Vertex& vertex = vertices_[index];
      if (vertex.mark >= mark) {
        continue;
      }
      vertex.mark = mark;
      writes.changes_state = writes.changes_state || vertex.is_state;
      if (vertex.slot) {
        writes.slots.insert(*vertex.slot);
      }
      for (const auto& [source, link] : vertex.sources) {
        if (link != Link::holds || mark == Mark::deep) {
          pending_.emplace_back(source, link == Link::same ? mark : Mark::deep);
        }
      }
    }
  }

  Slots matrices() {
    Slots found;
    std::vector<bool> seen(vertices_.size());
    while (!multiplied_.empty()) {
      const size_t index = multiplied_.back();
      multiplied_.pop_back();
      const Vertex& vertex = vertices_[index];
      if (vertex.slot) {
        found.insert(*vertex.slot);
      }
      for (const auto& [source, link] : vertex.sources) {
        if (link == Link::same && !vertex.slot && !seen[source]) {
          seen[source] = true;
          multiplied_.push_back(source);
        }
      }
    }
    return found;
  }

 private:
  struct Vertex {
    std::vector<std::pair<size_t, Link>> sources;
    /// The slot that it was read from.
    std::optional<std::pair<const Class*, size_t>> slot;
    bool is_state = false;
    Mark mark = Mark::none;
  };

  static constexpr size_t stored = 0;

  size_t at(VariableId id) const { return first_ + id; }
  size_t result_of(const Procedure& procedure) {
    return firsts_[&procedure] + procedure.graph.variables.size();
  }

  size_t slot(uint32_t index) {
    const auto [entry, is_new] = slots_.try_emplace(index, vertices_.size());
    vertices_.resize(vertices_.size() + (is_new ? 1 : 0));
    return entry->second;
  }

  void link(size_t value, size_t source, Link how) {
    vertices_[value].sources.emplace_back(source, how);
  }

  void link_each(const std::vector<VariableId>& values, const std::vector<VariableId>& sources) {
    for (size_t i = 0; i < std::min(values.size(), sources.size()); ++i) {
      link(at(values[i]), at(sources[i]), Link::same);
    }
  }

  void link_all(const Node& node, Link how) {
    for (const VariableId output : node.outputs) {
      for (const model::Input& input : node.inputs) {
        link(at(output), at(input.variable), how);
      }
      if (how == Link::part_of) {
        link(at(output), stored, Link::same);
      }
    }
  }

  void visit(const Block& block, const Node* loop) {
    for (const Node& node : block.nodes) {
      std::vector<VariableId> inputs(node.inputs.size());
      std::ranges::transform(node.inputs, inputs.begin(), &model::Input::variable);
      for (const Block& inner : node.blocks) {
        visit(inner, node.kind == NodeKind::repeat ? &node : loop);
        link_each(inner.parameters, inputs);
        link_each(node.kind == NodeKind::repeat ? inner.parameters : node.outputs, inner.results);
      }
      if (node.obstacle.empty()) {
        visit(node, inputs, loop);
      }
    }
  }

  void visit(const Node& node, const std::vector<VariableId>& inputs, const Node* loop) {
    switch (node.kind) {
      case NodeKind::call:
        return visit_call(node);
      case NodeKind::builtin:
        return visit_builtin(node, inputs);
      case NodeKind::invoke:
        return visit_invoke(node, *node.callee);
      case NodeKind::method:
        return visit_method(node, node.name);
      case NodeKind::get:
        return visit_get(node);
      case NodeKind::set:
        pending_.emplace_back(at(inputs[0]), Mark::shallow);
        return link(slot(node.index), at(inputs[1]), Link::same);
      case NodeKind::list:
      case NodeKind::tuple:
      case NodeKind::dict:
      case NodeKind::object:
        return link_all(node, Link::holds);
      case NodeKind::unpack:
        return link_all(node, Link::part_of);
      case NodeKind::cast:
        return link_all(node, Link::same);
      case NodeKind::callback:
        for (const VariableId input : inputs) {
          pending_.emplace_back(at(input), Mark::deep);
        }
        return;
      case NodeKind::loop:
      case NodeKind::scan:
        link_each(node.outputs, inputs);
        for (const Block& block : node.blocks) {
          link_each(block.parameters, node.outputs);
        }
        return;
      case NodeKind::leave:
        return link_each(loop->outputs, inputs);
      case NodeKind::next:
        return link_each(loop->blocks[0].parameters, inputs);
      case NodeKind::finish:
        return link(result_, at(inputs[0]), Link::same);
      default:
        return;
    }
  }

  void visit_call(const Node& node) {
    for (const model::Input& input : node.inputs) {
      const bool is_list = (node.op->arguments[input.position]->kinds >> KR_KIND_TENSOR & 1U) == 0;
      if (reads_matrices(node)) {
        multiplied_.push_back(at(input.variable));
      }
      if (may_write(node, input, graph_)) {
        pending_.emplace_back(at(input.variable), is_list ? Mark::deep : Mark::shallow);
      }
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (may_share(node, input, i)) {
          link(at(node.outputs[i]), at(input.variable), is_list ? Link::part_of : Link::same);
        }
      }
    }
  }

  void visit_builtin(const Node& node, const std::vector<VariableId>& inputs) {
    const Builtin& builtin = *find_builtin(node.name);
    if (passes_on_references(builtin)) {
      link_all(node, Link::part_of);
    }
    if (builtin.has_effect && builtin.name != "prim::Print" && builtin.name != "aten::warn") {
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (i == 0 || builtin.name.starts_with("cuda::")) {
          pending_.emplace_back(at(inputs[i]), Mark::shallow);
        } else {
          link(stored, at(inputs[i]), Link::part_of);
        }
      }
    }
    if (chosen_method(node) == "__lt__") {
      visit_ordering(inputs);
    }
  }

  void visit_ordering(const std::vector<VariableId>& lists) {
    for (const Reach::Method& method : reach_.methods) {
      for (const VariableId parameter : method.procedure->graph.body.parameters) {
        for (size_t i = 0; i < lists.size() && method.name == "__lt__"; ++i) {
          link(firsts_[method.procedure] + parameter, at(lists[i]), Link::part_of);
          link(firsts_[method.procedure] + parameter, stored, Link::same);
        }
      }
    }
  }

  void visit_get(const Node& node) {
    const size_t output = at(node.outputs[0]);
    link(output, at(node.inputs[0].variable), Link::part_of);
    link(output, slot(node.index), Link::same);
    const std::optional<Type>& type = graph_.variables[node.inputs[0].variable].type.declared;
    if (!type || !type->is(TypeKind::tuple)) {
      const bool is_known = type && type->is(TypeKind::object);
      vertices_[output].slot = {is_known ? type->definition().get() : nullptr, node.index};
    }
  }

  void visit_invoke(const Node& node, const Procedure& callee) {
    const std::vector<VariableId>& parameters = callee.graph.body.parameters;
    for (size_t i = 0; i < std::min(parameters.size(), node.inputs.size()); ++i) {
      link(firsts_[&callee] + parameters[i], at(node.inputs[i].variable), Link::same);
    }
    for (const VariableId output : node.outputs) {
      link(at(output), result_of(callee), Link::same);
    }
  }

  void visit_method(const Node& node, const std::string& name) {
    for (const Reach::Method& method : reach_.methods) {
      if (method.name == name) {
        visit_invoke(node, *method.procedure);
      }
    }
  }

  const Reach& reach_;
  std::vector<Vertex> vertices_{1};
  std::map<const Procedure*, size_t> firsts_;
  std::map<uint32_t, size_t> slots_;
  std::vector<std::pair<size_t, Mark>> pending_;
  std::vector<size_t> multiplied_;
  /// These three are of the procedure that is being visited.
  model::Graph graph_;
  size_t first_ = 0;
  size_t result_ = 0;
};

}  // namespace

Writes::Writes(const Bundle& bundle) {
  const Reach reach(bundle);
  Flow flow(reach);
  for (const Bundle::Entry& entry : bundle.entries) {
    if (!bundle.root.is_none()) {
      flow.set_root_of(*entry.procedure);
    }
  }
  flow.spread(*this);
  matrices = flow.matrices();
}

}  // namespace keyrail::script
