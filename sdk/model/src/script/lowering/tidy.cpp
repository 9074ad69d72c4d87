#include "tidy.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

using model::Block;
using model::Node;
using model::NodeKind;
using model::VariableId;

bool only_builds(const Node& node) {
  constexpr NodeKind kinds[] = {NodeKind::list, NodeKind::tuple, NodeKind::object,
                                NodeKind::get,  NodeKind::cast,  NodeKind::test};
  const auto is_empty = [](const Block& block) { return block.nodes.empty(); };
  return std::ranges::count(kinds, node.kind) > 0 ||
         (node.kind == NodeKind::branch && std::ranges::all_of(node.blocks, is_empty));
}

// Goes backwards, so that all the uses of a node's outputs are known when it is reached.
class Sweep {
 public:
  explicit Sweep(model::Graph& graph) : graph_(graph), uses_(graph.variables.size(), Use::none) {}

  void sweep(Block& block) {
    for (const VariableId result : block.results) {
      uses_[result] = Use::any;
    }
    std::vector<Node> kept;
    kept.reserve(block.nodes.size());
    for (size_t i = block.nodes.size(); i-- > 0;) {
      if (keep(block.nodes[i])) {
        kept.push_back(std::move(block.nodes[i]));
      }
    }
    std::ranges::reverse(kept);
    block.nodes = std::move(kept);
  }

 private:
  enum class Use : uint8_t { none, by_operators, any };

  bool keep(Node& node) {
    if (node.kind == NodeKind::branch || node.kind == NodeKind::with) {
      drop_unused_outputs(node);
    }
    for (Block& block : node.blocks) {
      sweep(block);
    }
    const auto is_used = [&](VariableId output) { return uses_[output] != Use::none; };
    if ((only_builds(node) && std::ranges::none_of(node.outputs, is_used)) || fold_list(node)) {
      return false;
    }
    const Use use = node.kind == NodeKind::call ? Use::by_operators : Use::any;
    for (const model::Input& input : node.inputs) {
      uses_[input.variable] = std::max(uses_[input.variable], use);
    }
    return true;
  }

  void drop_unused_outputs(Node& node) {
    size_t kept = 0;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (uses_[node.outputs[i]] == Use::none) {
        continue;
      }
      for (Block& block : node.blocks) {
        if (!block.results.empty()) {
          block.results[kept] = block.results[i];
        }
      }
      node.outputs[kept++] = node.outputs[i];
    }
    node.outputs.resize(kept);
    for (Block& block : node.blocks) {
      block.results.resize(std::min(kept, block.results.size()));
    }
  }

  bool fold_list(const Node& node) {
    if (node.kind != NodeKind::list || uses_[node.outputs[0]] != Use::by_operators ||
        graph_.variables[node.outputs[0]].type.kind != KR_KIND_INT_LIST) {
      return false;
    }
    std::vector<int64_t> items;
    for (const model::Input& input : node.inputs) {
      const Value& item = graph_.variables[input.variable].value;
      if (item.kind() != KR_KIND_INT) {
        return false;
      }
      items.push_back(item.as<int64_t>());
    }
    model::Variable& list = graph_.variables[node.outputs[0]];
    list = {.type = list.type, .origin = model::Origin::constant, .value = IntList(items)};
    return true;
  }

  model::Graph& graph_;
  std::vector<Use> uses_;
};

class Renumbering {
 public:
  explicit Renumbering(model::Graph& graph)
      : graph_(graph), old_(std::exchange(graph.variables, {})), ids_(old_.size()) {}

  void renumber(Block& block) {
    renumber(block.parameters);
    for (Node& node : block.nodes) {
      for (model::Input& input : node.inputs) {
        renumber(input.variable);
      }
      for (Block& inner : node.blocks) {
        renumber(inner);
      }
      renumber(node.outputs);
    }
    renumber(block.results);
  }

 private:
  void renumber(VariableId& id) {
    if (!ids_[id]) {
      ids_[id] = graph_.add(std::move(old_[id]));
    }
    id = *ids_[id];
  }
  void renumber(std::vector<VariableId>& ids) {
    for (VariableId& id : ids) {
      renumber(id);
    }
  }

  model::Graph& graph_;
  std::vector<model::Variable> old_;
  std::vector<std::optional<VariableId>> ids_;
};

}  // namespace

void tidy(model::Graph& graph) {
  Block& body = graph.body;
  if (!body.nodes.empty() && body.nodes.back().kind == NodeKind::finish) {
    body.results = {body.nodes.back().inputs[0].variable};
    body.nodes.pop_back();
  }
  Sweep(graph).sweep(body);
  Renumbering(graph).renumber(body);
}

}  // namespace keyrail::script
