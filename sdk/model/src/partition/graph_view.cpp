#include "graph_view.hpp"

#include <keyrail/operator.hpp>

namespace keyrail::model {
namespace {

kr_node_kind kind_of(const Node& node) {
  if (node.op != nullptr) {
    return KR_NODE_CALL;
  }
  if (node.kind == NodeKind::list) {
    return KR_NODE_LIST;
  }
  return node.kind == NodeKind::unpack ? KR_NODE_UNPACK : KR_NODE_OTHER;
}

}  // namespace

GraphView::GraphView(const Offer& offer, std::span<const Node* const> nodes,
                     std::span<const VariableId> outputs)
    : offer_(offer) {
  node_list_.reserve(nodes.size());
  for (const Node* node : nodes) {
    node_list_.push_back(show(*node));
  }
  output_list_.reserve(outputs.size());
  for (const VariableId id : outputs) {
    output_list_.push_back(use(id));
  }
  raw_.device = offer.device().raw();
  raw_.value_count = values_.size();
  raw_.node_count = node_list_.size();
  raw_.input_count = input_list_.size();
  raw_.output_count = output_list_.size();
  raw_.nodes = node_list_.data();
  raw_.inputs = input_list_.data();
  raw_.outputs = output_list_.data();
}

kr_graph_value& GraphView::new_value() {
  kr_graph_value& value = values_.emplace_back(sized<kr_graph_value>());
  value.id = values_.size() - 1;
  value.name = "";
  return value;
}

const kr_graph_value* GraphView::define(VariableId id) {
  const Variable& variable = offer_.graph().variables[id];
  kr_graph_value& value = new_value();
  value.name = variable.name.c_str();
  value.kind = variable.type.kind;
  if (offer_.is_constant(id)) {
    value.flags |= KR_GRAPH_VALUE_CONSTANT;
    value.constant =
        variable.origin == Origin::device ? box(offer_.device()) : variable.value.raw();
    value.kind = value.constant.kind;
  }
  if (variable.value.is_tensor()) {
    const kr_tensor& tensor = *variable.value.tensor().raw();
    value.flags |= KR_GRAPH_VALUE_SHAPED;
    value.dtype = tensor.dtype;
    value.ndim = tensor.ndim;
    value.sizes = tensor.sizes;
  } else if (value.kind == KR_KIND_TENSOR && variable.type.dtype && variable.type.sizes) {
    std::vector<int64_t>& sizes = sizes_.emplace_back();
    sizes.reserve(variable.type.sizes->size());
    for (const Expression& size : *variable.type.sizes) {
      sizes.push_back(size.fixed().value_or(-1));
    }
    value.flags |= KR_GRAPH_VALUE_SHAPED;
    value.dtype = static_cast<kr_dtype>(*variable.type.dtype);
    value.ndim = sizes.size();
    value.sizes = sizes.data();
  }
  return shown_[id] = &value;
}

const kr_graph_value* GraphView::use(VariableId id) {
  if (const auto known = shown_.find(id); known != shown_.end()) {
    return known->second;
  }
  const kr_graph_value* value = define(id);
  if (!offer_.is_constant(id)) {
    inputs_.push_back(id);
    input_list_.push_back(value);
  }
  return value;
}

const kr_graph_value* GraphView::default_of(const kr_argument& argument) {
  kr_graph_value& value = new_value();
  value.flags = KR_GRAPH_VALUE_CONSTANT;
  value.kind = argument.default_value.kind;
  value.constant = argument.default_value;
  return &value;
}

const kr_graph_node* GraphView::show(const Node& node) {
  ValueList& inputs =
      lists_.emplace_back(node.op != nullptr ? node.op->argument_count : node.inputs.size());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    inputs[node.op != nullptr ? node.inputs[i].position : i] = use(node.inputs[i].variable);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = inputs[i] != nullptr ? inputs[i] : default_of(*node.op->arguments[i]);
  }
  ValueList& outputs = lists_.emplace_back(node.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = define(node.outputs[i]);
  }

  kr_graph_node& shown = nodes_.emplace_back(sized<kr_graph_node>());
  shown.flags = offer_.is_claimable(node) ? KR_NODE_CLAIMABLE : 0;
  shown.kind = kind_of(node);
  shown.op = node.op;
  shown.site = &sites_.emplace_back(kr_site{sizeof(kr_site), node.site.line, node.site.file.c_str(),
                                            node.site.module_path.c_str()});
  shown.input_count = inputs.size();
  shown.output_count = outputs.size();
  shown.inputs = inputs.data();
  shown.outputs = outputs.data();
  return &shown;
}

}  // namespace keyrail::model
