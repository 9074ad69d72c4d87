#include "replay.hpp"

#include "passes/calls.hpp"

namespace keyrail::model {

std::unordered_map<TensorId, Tensor> replay(const Trace& trace,
                                            std::span<const TracedCall* const> calls,
                                            std::span<const Term> wanted) {
  std::unordered_map<TensorId, Tensor> values;
  std::unordered_map<TensorId, uint32_t> uses;
  const auto note_use = [&](TensorId id) {
    ++uses[id];
    if (trace.tensors[id].weight) {
      values[id] = trace.tensors[id].weight;
    }
  };
  for_each_tensor(wanted, note_use);
  for (const TracedCall* call : calls) {
    for_each_tensor(call->arguments, note_use);
  }

  for (const TracedCall* call : calls) {
    const Results results = call_with(call->op, call->arguments, trace.device,
                                      [&](TensorId id) { return values.at(id); });
    for (size_t i = 0; i < results.size(); ++i) {
      const Term& term = call->results[i];
      for (size_t k = 0; k < term.tensors.size(); ++k) {
        if (uses.contains(term.tensors[k])) {
          values[term.tensors[k]] =
              term.is_tensor() ? results.tensor(i) : unbox<TensorList>(results[i])[k];
        }
      }
    }
    for_each_tensor(call->arguments, [&](TensorId id) {
      if (--uses[id] == 0) {
        values.erase(id);
      }
    });
  }
  return values;
}

}  // namespace keyrail::model
