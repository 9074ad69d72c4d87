// Only the constants that a run reads are kept. Those on the way to them are freed at once, and are
// not even worked out if another trace has the result.
#include "each_pass.hpp"
#include "evaluation.hpp"

#include <unordered_set>

namespace keyrail::model {
namespace {

// What a trace may keep of masks, tables and the like. What does not fit is worked out in each run.
constexpr uint64_t most_bytes_made = uint64_t{4} << 20;
// How much larger than a weight a form of it may be: this allows for a wider dtype.
constexpr uint64_t most_growth = 2;

bool is_view(const Trace& trace, const TracedCall& call) {
  const TensorId source = call.arguments.empty() ? no_tensor : tensor_at(call, 0);
  bool shares = source != no_tensor;
  for_each_tensor(call.results, [&](TensorId id) {
    shares = shares && trace.memory(id) == trace.memory(source);
  });
  return shares;
}

// Which calls are constant, and what their results are made of.
struct Survey {
  explicit Survey(Trace& trace) {
    rewrite(trace, [&](Editor& editor, const TracedCall& call) {
      for_each_tensor(call.results, [&](TensorId id) {
        if (editor.is_constant(id)) {
          constants.insert(id);
        }
      });
      return Replacement();
    });
    weight_bytes.resize(trace.tensors.size());
    std::unordered_set<TensorId> counted;
    for (const TracedCall& call : trace.calls) {
      uint64_t sum = 0;
      bool has_only_weights = true;
      for_each_tensor(call.arguments, [&](TensorId id) {
        if (trace.tensors[id].weight && counted.insert(id).second) {
          all_weight_bytes += weight_bytes[id] = trace.shape(id).nbytes();
        }
        sum += weight_bytes[id];
        has_only_weights = has_only_weights && weight_bytes[id] > 0;
      });
      for_each_tensor(call.results, [&](TensorId id) {
        weight_bytes[id] = has_only_weights ? std::min(sum, all_weight_bytes) : 0;
      });
    }
  }

  std::unordered_set<TensorId> constants;
  /// For a tensor that is made from weights alone, about how large they are. Else 0.
  std::vector<uint64_t> weight_bytes;
  uint64_t all_weight_bytes = 0;
};

// For each call, whether to fold it. A view is folded if what it shows is.
std::vector<bool> choose_folds(Trace& trace) {
  const Survey survey(trace);
  uint64_t room_for_weights = most_growth * survey.all_weight_bytes;
  uint64_t room_for_others = most_bytes_made;
  const auto take = [](uint64_t& room, uint64_t bytes) {
    return bytes <= room && (room -= bytes, true);
  };

  std::vector<bool> is_read(trace.tensors.size());
  std::vector<bool> is_chosen(trace.calls.size());
  for (size_t i = trace.calls.size(); i-- > 0;) {
    const TracedCall& call = trace.calls[i];
    bool is_constant = !has_effects(call);
    bool is_needed = false;
    uint64_t bytes = 0;
    uint64_t source_bytes = 0;
    for_each_tensor(call.results, [&](TensorId id) {
      is_constant = is_constant && survey.constants.contains(id);
      is_needed = is_needed || is_read[id];
      bytes += trace.shape(id).nbytes();
      source_bytes = survey.weight_bytes[id];
    });
    if (is_constant && !is_needed) {
      continue;
    }
    const bool is_a_view = is_constant && is_view(trace, call);
    is_chosen[i] =
        is_constant &&
        (is_a_view || (bytes <= most_growth * source_bytes && take(room_for_weights, bytes)) ||
         take(room_for_others, bytes));
    if (!is_chosen[i] || is_a_view) {
      for_each_tensor(call.arguments, [&](TensorId id) { is_read[id] = true; });
    }
  }
  return is_chosen;
}

TensorId folded(Editor& editor, Folds& folds, const TracedCall& call, TensorId id) {
  const Recipe recipe(editor, id);
  if (!is_view(editor.trace(), call)) {
    return editor.add_constant(
        folds.find(recipe.key(), recipe.weights(), [&] { return recipe.evaluate(); }));
  }
  const Tensor base = editor.trace().tensors[tensor_at(call, 0)].weight;
  if (!base) {
    return no_tensor;
  }
  const Tensor value = recipe.evaluate();
  const Tensor view = value.restrided(value.sizes(), value.strides(), value.storage_offset());
  Folds::inherit(view, base);
  return editor.add_constant(view);
}

}  // namespace

void fold_constants(Trace& trace, Folds& folds) {
  const std::vector<bool> is_chosen = choose_folds(trace);
  rewrite(trace, [&](Editor& editor, const TracedCall& call) {
    Replacement weights;
    if (is_chosen[editor.index()]) {
      for_each_tensor(call.results, [&](TensorId id) {
        const bool is_wanted = editor.uses(id) > 0 && editor.is_constant(id);
        weights.tensors.push_back(is_wanted ? folded(editor, folds, call, id) : no_tensor);
      });
    }
    return weights;
  });
}

}  // namespace keyrail::model
