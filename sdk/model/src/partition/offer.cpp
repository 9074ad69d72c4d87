#include "offer.hpp"

#include "execution/resolution.hpp"

#include <keyrail/operator.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace keyrail::model {
namespace {

// "aten::add.Tensor" for "aten::add_.Tensor", if the two take the same arguments.
const kr_operator* functional_form(const kr_operator& writing) {
  std::string name = writing.name;
  const size_t last = without_overload(name).size() - 1;
  const kr_operator* op = nullptr;
  if (name[last] != '_' || api().find_operator(name.erase(last, 1).c_str(), &op) != KR_OK) {
    return nullptr;
  }
  const auto is_alike = [](const kr_argument* left, const kr_argument* right) {
    return std::string_view(left->name) == right->name;
  };
  return (op->flags & KR_OP_POINTWISE) != 0 &&
                 std::ranges::equal(Operator(op).arguments(), Operator(&writing).arguments(),
                                    is_alike)
             ? op
             : nullptr;
}

// `x.add_(y)` keeps the dtype of x, where `x + y` may not. A call on empty tensors tells.
bool keeps_dtype(const Node& node, const kr_operator& op, const Graph& graph) {
  std::vector<Value> arguments;
  arguments.reserve(op.argument_count);
  for (const kr_argument* argument : Operator(&op).arguments()) {
    arguments.emplace_back(argument->default_value);
  }
  for (const Input& input : node.inputs) {
    const Variable& variable = graph.variables[input.variable];
    if (variable.type.dtype && variable.type.sizes) {
      const Dims sizes = variable.type.sizes->empty() ? Dims() : Dims{0};
      arguments[input.position] = Tensor::empty(sizes, *variable.type.dtype);
    } else if (variable.origin == Origin::constant) {
      arguments[input.position] = variable.value;
    } else {
      return false;
    }
  }
  const ExcludeKeys unseen(~kr_key_set{0});
  Value result;
  return arguments[0].is_tensor() &&
         api().call(&op, reinterpret_cast<const kr_value*>(arguments.data()), arguments.size(),
                    reinterpret_cast<kr_value*>(&result)) == KR_OK &&
         result.tensor().dtype() == arguments[0].tensor().dtype();
}

bool makes_new_tensors(const Node& call) {
  for (size_t result = 0; result < call.outputs.size(); ++result) {
    const auto is_shared = [&](const Input& input) { return may_share(call, input, result); };
    if (std::ranges::any_of(call.inputs, is_shared)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Offer::Offer(Graph graph, Device device)
    : graph_(std::move(graph)),
      device_(device),
      uses_(graph_.variables.size()),
      is_state_(graph_.variables.size()) {
  resolve_operators(graph_, device, Fallback::allow);
  count_uses(graph_.body);
  drop_unseen_writes(graph_.body);
  aliasing_.emplace(graph_);
  find_state();
}

void Offer::count_uses(const Block& block) {
  for (const Node& node : block.nodes) {
    for (const Input& input : node.inputs) {
      ++uses_[input.variable];
    }
    for (const Block& inner : node.blocks) {
      count_uses(inner);
    }
  }
  for (const VariableId id : block.results) {
    ++uses_[id];
  }
}

void Offer::drop_unseen_writes(Block& block) {
  // The tensors that share memory with nothing, and how often each has been read so far.
  std::map<VariableId, uint32_t> reads;
  for (Node& node : block.nodes) {
    for (Block& inner : node.blocks) {
      drop_unseen_writes(inner);
    }
    if (node.op == nullptr) {
      continue;
    }
    const auto target = std::ranges::find(node.inputs, 0U, &Input::position);
    if (target != node.inputs.end() && reads.contains(target->variable) &&
        reads[target->variable] + 1 == uses_[target->variable]) {
      if (const kr_operator* op = functional_form(*node.op); op && keeps_dtype(node, *op, graph_)) {
        node.op = op;
        node.name = op->name;
      }
    }
    if (!makes_new_tensors(node)) {
      continue;
    }
    for (const Input& input : node.inputs) {
      if (reads.contains(input.variable) && !may_write(node, input, graph_)) {
        ++reads[input.variable];
      }
    }
    for (const VariableId id : node.outputs) {
      reads[id] = 0;
    }
  }
}

// Tied weights share a storage.
void Offer::find_state() {
  const auto storage_of = [&](VariableId id) {
    const Variable& variable = graph_.variables[id];
    return variable.origin == Origin::weight ? variable.value.tensor().raw()->storage : nullptr;
  };
  std::set<const kr_storage*> written;
  for (VariableId id = 0; id < graph_.variables.size(); ++id) {
    if (storage_of(id) != nullptr && aliasing_->is_written(id)) {
      written.insert(storage_of(id));
    }
  }
  for (VariableId id = 0; id < graph_.variables.size(); ++id) {
    is_state_[id] = written.contains(storage_of(id));
  }
}

bool Offer::is_constant(VariableId id) const {
  return graph_.variables[id].origin != Origin::computed && !is_state_[id];
}

bool Offer::is_claimable(const Node& node) const {
  const bool is_call = node.op != nullptr;
  if (!node.obstacle.empty() ||
      (!is_call && node.kind != NodeKind::list && node.kind != NodeKind::unpack)) {
    return false;
  }
  const auto is_free = [&](VariableId id) {
    return !is_state_[id] && !aliasing_->is_written(id) && !aliasing_->needs_layout(id);
  };
  // What is written elsewhere may be read here, but not shared with an output.
  const auto may_take = [&](const Input& input) {
    return is_free(input.variable) ||
           (is_call && makes_new_tensors(node) && !aliasing_->needs_layout(input.variable) &&
            !may_write(node, input, graph_));
  };
  return std::ranges::all_of(node.inputs, may_take) && std::ranges::all_of(node.outputs, is_free);
}

}  // namespace keyrail::model
