// A call that writes in place can make a new tensor instead, if the trace made the memory and no
// older tensor in it is used again. The tensors that come from its result move to the new memory.
#include "calls.hpp"
#include "each_pass.hpp"
#include "geometry.hpp"
#include "passing_errors.hpp"

#include <unordered_map>

namespace keyrail::model {
namespace {

// The others, such as `index_put_`, would have to copy what they leave alone.
bool writes_every_element(const TracedCall& call) {
  return call.op.is(KR_OP_POINTWISE) ||
         is_any(call, {"aten::relu6_", "aten::selu_", "aten::celu_", "aten::fill_.Scalar",
                       "aten::zero_", "aten::masked_fill_.Scalar", "aten::masked_fill_.Tensor",
                       "aten::tril_", "aten::triu_", "aten::addmm_", "aten::baddbmm_"});
}

// `add.Tensor` for `add_.Tensor`.
std::optional<Operator> functional_form(const TracedCall& call) {
  std::string name(call.op.name());
  const size_t last = std::min(name.find('.'), name.size()) - 1;
  const kr_operator* found = nullptr;
  if (name[last] != '_' || !writes_every_element(call) || is_random(call) ||
      api().find_operator(name.erase(last, 1).c_str(), &found) != KR_OK) {
    return std::nullopt;
  }
  const auto is_alike = [](const kr_argument* left, const kr_argument* right) {
    return std::string_view(left->name) == right->name;
  };
  const Operator op(found);
  return std::ranges::equal(op.arguments(), call.op.arguments(), is_alike) ? std::optional(op)
                                                                           : std::nullopt;
}

// The tensor that the call writes to and gives back, if there is one.
TensorId target_of(const Trace& trace, const TracedCall& call) {
  if (call.arguments.empty() || (call.op.arguments()[0]->flags & KR_ARGUMENT_WRITTEN) == 0) {
    return no_tensor;
  }
  const TensorId target = tensor_at(call, 0);
  const TensorId result = result_of(call);
  const bool gives_it_back = target != no_tensor && result != no_tensor &&
                             coincide(trace.shape(target), trace.shape(result));
  return gives_it_back ? target : no_tensor;
}

// After `y = x.relu_()`, x and y are one tensor, so later calls may as well take y. For each
// tensor, this gives the last call that then uses it.
std::vector<size_t> rename_targets(Trace& trace) {
  std::vector<TensorId> newer(trace.tensors.size(), no_tensor);
  std::vector<size_t> last_uses(trace.tensors.size());
  const auto use = [&](TensorId& id, size_t time) {
    TensorId newest = id;
    while (newer[newest] != no_tensor) {
      newest = newer[newest];
    }
    if (newest != id) {
      newer[id] = newest;
    }
    last_uses[id = newest] = time;
  };
  for (size_t time = 0; time < trace.calls.size(); ++time) {
    TracedCall& call = trace.calls[time];
    for_each_tensor(call.arguments, [&](TensorId& id) { use(id, time); });
    if (const TensorId target = target_of(trace, call); target != no_tensor) {
      newer[target] = result_of(call);
    }
  }
  for (TensorId& id : trace.outputs) {
    use(id, trace.calls.size());
  }
  return last_uses;
}

struct Memory {
  bool is_made = false;
  bool has_layout_read = false;
  /// The last use of any tensor that has been defined in it so far.
  size_t last_use = 0;
  /// Where its new tensors go.
  Storage successor = {};
};

// Null unless the functional form gives just what the call does.
Tensor try_functional_form(Trace& trace, TracedCall& call) {
  const std::optional<Operator> op = functional_form(call);
  if (!op) {
    return {};
  }
  const Tensor written = trace.shape(result_of(call));
  try {
    const TensorId result = result_of(trace.infer(*op, call.arguments, call.site));
    const Tensor& made = trace.shape(result);
    if (has_same_type(made, written) && has_same_layout(made, written) &&
        trace.memory(result) != trace.memory(tensor_at(call, 0))) {
      call.op = *op;
      return made;
    }
  } catch (const Error& error) {
    rethrow_if_passing(error);
  }
  return {};
}

}  // namespace

void remove_unseen_writes(Trace& trace) {
  const std::vector<size_t> last_uses = rename_targets(trace);
  std::unordered_map<const kr_storage*, Memory> by_storage;
  std::vector<Memory*> memories(trace.tensors.size());
  for (TensorId id = 0; id < memories.size(); ++id) {
    memories[id] = &by_storage[trace.memory(id)];
  }
  std::vector<TensorId> targets;
  targets.reserve(trace.calls.size());
  for (const TracedCall& call : trace.calls) {
    targets.push_back(target_of(trace, call));
    if (reads_layout(call)) {
      for_each_tensor(call.arguments, [&](TensorId id) { memories[id]->has_layout_read = true; });
    }
  }

  for (size_t time = 0; time < trace.calls.size(); ++time) {
    TracedCall& call = trace.calls[time];
    if (targets[time] != no_tensor) {
      Memory& memory = *memories[targets[time]];
      if (memory.is_made && !memory.has_layout_read && memory.last_use <= time) {
        const Tensor made = try_functional_form(trace, call);
        memory.successor = made ? made.storage() : memory.successor;
      }
    }
    for_each_tensor(call.results, [&](TensorId id) {
      Memory& memory = *memories[id];
      bool is_new = true;
      for_each_tensor(call.arguments, [&](TensorId used) { is_new &= memories[used] != &memory; });
      memory.is_made |= is_new;
      memory.last_use = std::max(memory.last_use, last_uses[id]);
      if (Tensor& shape = trace.tensors[id].shape; memory.successor) {
        shape = Tensor::over(memory.successor, shape.dtype(), shape.sizes(), shape.strides(),
                             shape.storage_offset());
      }
    });
  }
}

}  // namespace keyrail::model
