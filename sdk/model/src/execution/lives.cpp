#include "lives.hpp"

#include <algorithm>

namespace keyrail::model {

Lives::Lives(const Graph& graph) : graph_(graph) {
  lives_.reserve(graph.variables.size());
  for (VariableId id = 0; id < graph.variables.size(); ++id) {
    lives_.push_back({id});
  }
  for_each_node(graph.body, [&](const Node& node) { find_originals(node); });
  const auto build_results = [&](const Block& block) {
    for (const VariableId id : block.results) {
      lives_[original(id)].is_built = true;
    }
  };
  build_results(graph.body);
  for_each_node(graph.body,
                [&](const Node& node) { std::ranges::for_each(node.blocks, build_results); });

  find_ends(graph.body);
  for (VariableId id = 0; id < lives_.size(); ++id) {
    if (lives_[id].last != nullptr) {
      dying_[lives_[id].last].push_back(id);
    }
  }
}

const Node* Lives::gathered(VariableId id) const {
  const Life& life = lives_[original(id)];
  return life.is_built ? nullptr : life.maker;
}

bool Lives::is_idle(const Node& node) const {
  return !node.outputs.empty() &&
         (original(node.outputs[0]) != node.outputs[0] || gathered(node.outputs[0]) != nullptr);
}

bool Lives::ends_at(VariableId id, Place place) const {
  return lives_[id].last == place && lives_[id].uses_at_last == 1;
}

std::span<const VariableId> Lives::dying_at(Place place) const {
  const auto found = dying_.find(place);
  return found != dying_.end() ? std::span(found->second) : std::span<const VariableId>();
}

bool Lives::forward(std::span<const Input> inputs, const Node& node) {
  const auto is_copied = [&](const Input& input) {
    return is_constant_list(graph_.variables[input.variable]);
  };
  const auto is_computed = [&](VariableId id) {
    return graph_.variables[id].origin == Origin::computed;
  };
  if (inputs.empty() || inputs.size() != node.outputs.size() ||
      std::ranges::any_of(inputs, is_copied) || !std::ranges::all_of(node.outputs, is_computed)) {
    return false;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    lives_[node.outputs[i]].original = original(inputs[i].variable);
  }
  return true;
}

void Lives::find_originals(const Node& node) {
  if (!node.obstacle.empty() || node.kind == NodeKind::call) {
    return;
  }
  const Node* maker =
      node.inputs.empty() ? nullptr : lives_[original(node.inputs[0].variable)].maker;
  const bool reads_tuple = maker != nullptr && maker->kind == NodeKind::tuple;
  if ((node.kind == NodeKind::cast && forward(node.inputs, node)) ||
      (node.kind == NodeKind::unpack && reads_tuple && forward(maker->inputs, node)) ||
      (node.kind == NodeKind::get && reads_tuple && node.index < maker->inputs.size() &&
       forward({&maker->inputs[node.index], 1}, node))) {
    return;
  }
  for (const Input& input : node.inputs) {
    lives_[original(input.variable)].is_built = true;
  }
  if ((node.kind == NodeKind::list || node.kind == NodeKind::tuple) &&
      graph_.variables[node.outputs[0]].origin == Origin::computed) {
    lives_[node.outputs[0]].maker = &node;
  }
}

void Lives::use(VariableId id) {
  if (const Node* maker = gathered(id)) {
    for (const Input& item : maker->inputs) {
      use(item.variable);
    }
  } else if (graph_.variables[original(id)].origin == Origin::computed) {
    Life& life = lives_[original(id)];
    const Place place = places_[life.depth];
    life.uses_at_last = std::exchange(life.last, place) == place ? life.uses_at_last + 1 : 1;
  }
}

void Lives::find_ends(const Block& block) {
  const auto define = [&](const std::vector<VariableId>& ids) {
    for (const VariableId id : ids) {
      if (graph_.variables[id].origin == Origin::computed) {
        lives_[id].depth = places_.size() - 1;
        lives_[id].last = places_.back();
      }
    }
  };
  places_.push_back(&block);
  define(block.parameters);
  for (const Node& node : block.nodes) {
    if (is_idle(node)) {
      continue;
    }
    places_.back() = &node;
    for (const Input& input : node.inputs) {
      use(input.variable);
    }
    for (const Block& inner : node.blocks) {
      find_ends(inner);
    }
    define(node.outputs);
  }
  places_.back() = &block;
  for (const VariableId id : block.results) {
    use(id);
  }
  places_.pop_back();
}

}  // namespace keyrail::model
