#include "aliasing.hpp"

#include "resolution.hpp"

#include <algorithm>

namespace keyrail::model {
namespace {

using Names = std::initializer_list<std::string_view>;

// They may share memory with their first argument, although their schemas do not say so.
const Names unmarked_views = {"aten::_unsafe_view",    "aten::alpha_dropout",
                              "aten::atleast_1d",      "aten::atleast_2d",
                              "aten::atleast_3d",      "aten::broadcast_tensors",
                              "aten::dropout",         "aten::feature_alpha_dropout",
                              "aten::feature_dropout", "aten::meshgrid",
                              "aten::type_as",         "aten::unsafe_chunk",
                              "aten::unsafe_split",    "aten::unsafe_split_with_sizes"};

// Whether they can share memory depends on the strides.
const Names choosing_views = {"aten::_unsafe_view", "aten::contiguous", "aten::flatten",
                              "aten::ravel",        "aten::reshape",    "aten::reshape_as",
                              "aten::view",         "aten::view_as"};

// Their results depend on the strides or the offset of their first argument.
const Names layout_readers = {
    "aten::_reshape_alias",     "aten::as_strided", "aten::as_strided_",    "aten::as_strided_copy",
    "aten::as_strided_scatter", "aten::resize_",    "aten::storage_offset", "aten::stride",
    "aten::sym_storage_offset", "aten::sym_stride", "aten::view.dtype"};

// Their strides are their arguments, so no backend chooses them.
const Names strided_factories = {"aten::empty_strided", "aten::new_empty_strided"};

bool is_among(std::string_view op, Names names) {
  const std::string_view family = without_overload(op);
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view name) { return name == op || name == family; });
}

bool chooses_by_layout(const Node& node) {
  const auto is_format = [](const Input& input) { return input.name == "memory_format"; };
  return is_among(node.name, choosing_views) ||
         (without_overload(node.name) == "aten::to" &&
          std::any_of(node.inputs.begin(), node.inputs.end(), is_format));
}

// In training, the norms update their running statistics with no mark in their schemas.
bool updates_statistics(const Node& node, const Graph& graph) {
  return std::any_of(node.inputs.begin(), node.inputs.end(), [&](const Input& input) {
    const std::string_view name = node.op->arguments[input.position]->name;
    const kr_value& value = graph.variables[input.variable].value.raw();
    return (name == "training" || name == "use_input_stats") &&
           !(value.kind == KR_KIND_BOOL && value.as.integer == 0);
  });
}

bool is_aliased(const Node& call, const kr_argument& argument, bool is_first) {
  return (argument.flags & KR_ARGUMENT_ALIASED) != 0 ||
         (is_first && is_among(call.name, unmarked_views));
}

}  // namespace

bool may_write(const Node& call, const Input& input, const Graph& graph) {
  const kr_argument& argument = *call.op->arguments[input.position];
  return (argument.flags & KR_ARGUMENT_WRITTEN) != 0 ||
         (std::string_view(argument.name).starts_with("running_") &&
          updates_statistics(call, graph));
}

bool may_share(const Node& call, const Input& input, size_t result) {
  return is_aliased(call, *call.op->arguments[input.position], input.position == 0) &&
         is_aliased(call, *call.op->results[result], true);
}

bool is_layout_reader(std::string_view op) { return is_among(op, layout_readers); }

Aliasing::Aliasing(Graph& graph)
    : graph_(graph), is_new_(graph.variables.size()), lists_(graph.variables.size()) {
  for (VariableId id = 0; id < graph.variables.size(); ++id) {
    groups_.push_back({id});
  }
  for (const VariableId id : graph.body.parameters) {
    mark_new(id);
  }
  visit(graph.body, false);
  for (Node* node : layout_readers_) {
    for (const Input& input : node->inputs) {
      if (input.position == 0 && group(input.variable).layout_is_unknown) {
        node->obstacle = "it reads the strides of a tensor that was not dense when exported";
      }
    }
  }
}

bool Aliasing::needs_layout(VariableId id) const {
  const Group& shared = group(id);
  return shared.layout_is_read || shared.last_write > shared.first_choice;
}

VariableId Aliasing::root(VariableId id) const {
  while (groups_[id].parent != id) {
    id = groups_[id].parent = groups_[groups_[id].parent].parent;
  }
  return id;
}

void Aliasing::join(VariableId a, VariableId b) {
  const auto holds_tensors = [&](VariableId id) {
    const kr_kind kind = graph_.variables[id].type.kind;
    return kind == KR_KIND_TENSOR || kind == KR_KIND_TENSOR_LIST;
  };
  if (!holds_tensors(a) || !holds_tensors(b)) {
    return;
  }
  join_items(a);
  join_items(b);
  Group& kept = group(a);
  Group& merged = group(b);
  kept.last_write = std::max(kept.last_write, merged.last_write);
  kept.first_choice = std::min(kept.first_choice, merged.first_choice);
  kept.layout_is_read |= merged.layout_is_read;
  kept.layout_is_unknown |= merged.layout_is_unknown;
  merged.parent = kept.parent;
}

void Aliasing::join_items(VariableId id) {
  if (const Node* list = std::exchange(lists_[id], nullptr)) {
    for (const Input& item : list->inputs) {
      join(id, item.variable);
    }
  }
}

void Aliasing::mark_new(VariableId id) {
  const Type& type = graph_.variables[id].type;
  is_new_[id] = type.dim_order.has_value();
  group(id).layout_is_unknown |= !type.dim_order;
}

void Aliasing::visit(Block& block, bool repeats) {
  for (Node& node : block.nodes) {
    ++time_;
    for (Block& inner : node.blocks) {
      visit(inner, repeats || node.kind != NodeKind::branch);
    }
    if (node.op != nullptr) {
      visit_call(node, repeats);
    } else {
      visit_control(node);
    }
  }
}

void Aliasing::visit_call(Node& node, bool repeats) {
  for (const Input& input : node.inputs) {
    const kr_argument& argument = *node.op->arguments[input.position];
    if ((argument.flags & KR_ARGUMENT_WRITTEN) != 0) {
      join_items(input.variable);
    }
    Group& shared = group(input.variable);
    if (may_write(node, input, graph_)) {
      // In a loop, a write also comes after the nodes that follow it.
      shared.last_write = std::max(shared.last_write, repeats ? SIZE_MAX : time_);
    }
    if (input.position == 0 && chooses_by_layout(node)) {
      shared.first_choice = std::min(shared.first_choice, time_);
    }
    if (input.position == 0 && is_layout_reader(node.name)) {
      shared.layout_is_read = true;
      layout_readers_.push_back(&node);
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (may_share(node, input, i)) {
        join(input.variable, node.outputs[i]);
      }
    }
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!is_aliased(node, *node.op->results[i], true) && !is_among(node.name, strided_factories)) {
      mark_new(node.outputs[i]);
    }
  }
}

void Aliasing::visit_control(const Node& node) {
  if (node.kind == NodeKind::list) {
    lists_[node.outputs[0]] = &node;
  }
  if (node.kind == NodeKind::unpack) {
    for (const VariableId output : node.outputs) {
      join(node.inputs[0].variable, output);
    }
  }
  for (const Block& block : node.blocks) {
    for (size_t i = 0; i < block.parameters.size(); ++i) {
      join(node.inputs[i].variable, block.parameters[i]);
    }
  }
  for (size_t i = 0; i < node.outputs.size() && !node.blocks.empty(); ++i) {
    if (node.kind == NodeKind::scan && i >= node.carried) {
      mark_new(node.outputs[i]);
      continue;
    }
    join(node.blocks.back().results[i], node.outputs[i]);
    join(node.kind == NodeKind::branch ? node.blocks[0].results[i] : node.inputs[i].variable,
         node.outputs[i]);
  }
}

}  // namespace keyrail::model
