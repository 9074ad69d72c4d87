#include "evaluation.hpp"

#include "optimization/replay.hpp"

#include <keyrail/aten.hpp>

#include <map>
#include <unordered_set>

namespace keyrail::model {
namespace {

// A larger constant is not worked out just to see whether it is uniform.
constexpr int64_t most_elements_read = int64_t{1} << 20;

}  // namespace

Recipe::Recipe(const Editor& editor, TensorId goal) : trace_(editor.trace()), goal_(goal) {
  std::map<int64_t, const TracedCall*> in_order;
  std::unordered_set<TensorId> seen = {goal};
  for (std::vector<TensorId> pending = {goal}; !pending.empty();) {
    const TensorId id = pending.back();
    pending.pop_back();
    if (trace_.tensors[id].weight) {
      weights_.push_back(id);
      continue;
    }
    const TracedCall* call = editor.producer(id);
    if (call == nullptr) {
      fail(ErrorKind::value, "a constant depends on a tensor that is written");
    }
    in_order[editor.time_of(id)] = call;
    for_each_tensor(call->arguments, [&](TensorId used) {
      if (seen.insert(used).second) {
        pending.push_back(used);
      }
    });
  }
  calls_.resize(in_order.size());
  std::ranges::transform(in_order, calls_.begin(), [](const auto& entry) { return entry.second; });
}

Tensor Recipe::evaluate() const {
  const Term wanted[] = {Term::of(goal_)};
  return replay(trace_, calls_, wanted).at(goal_).to(trace_.device);
}

std::string Recipe::key() const {
  std::string key;
  std::unordered_map<TensorId, uint32_t> numbers;
  const auto number = [&](TensorId id) { numbers.emplace(id, numbers.size()); };
  append_bytes(key, trace_.device.raw());
  append_bytes(key, weights_.size());
  for (const TensorId id : weights_) {
    const Tensor& weight = trace_.tensors[id].weight;
    number(id);
    append_bytes(key, reinterpret_cast<uintptr_t>(weight.raw()->storage));
    append_bytes(key, weight.raw()->storage->version);
    append_bytes(key, weight.dtype());
    append_bytes(key, weight.storage_offset());
    append_bytes(key, weight.dim());
    for (int64_t d = 0; d < weight.dim(); ++d) {
      append_bytes(key, weight.size(d));
      append_bytes(key, weight.stride(d));
    }
  }
  for (const TracedCall* call : calls_) {
    append_key(key, *call, [&](TensorId id) { return numbers.at(id); });
    for_each_tensor(call->results, number);
  }
  append_bytes(key, numbers.at(goal_));
  return key;
}

std::vector<Tensor> Recipe::weights() const {
  std::vector<Tensor> tensors(weights_.size());
  std::ranges::transform(weights_, tensors.begin(),
                         [&](TensorId id) { return trace_.tensors[id].weight; });
  return tensors;
}

std::optional<double> uniform_value(const Editor& editor, const TracedCall& call, size_t position) {
  const TensorId id = tensor_at(call, position);
  if (!editor.is_constant(id)) {
    return number_at(call, position);
  }
  const Tensor shape = editor.shape(id);
  if (shape.numel() == 0 || shape.numel() > most_elements_read || is_complex(shape.dtype())) {
    return std::nullopt;
  }
  const Tensor value = Recipe(editor, id).evaluate();
  const auto least = (shape.numel() == 1 ? value : amin(value)).item().to<double>();
  const auto most = shape.numel() == 1 ? least : amax(value).item().to<double>();
  return least == most ? std::optional(least) : std::nullopt;
}

}  // namespace keyrail::model
