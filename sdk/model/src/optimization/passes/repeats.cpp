#include "each_pass.hpp"
#include "editor.hpp"

namespace keyrail::model {

void merge_repeats(Trace& trace) {
  // For each call, the first result of the latest like it.
  std::unordered_map<std::string, TensorId> seen;
  seen.reserve(trace.calls.size());
  std::string key;
  rewrite(trace, [&](Editor& editor, const TracedCall& call) {
    Replacement earlier;
    if (call.results[0].tensors.empty()) {
      return earlier;
    }
    key.clear();
    append_key(key, call, std::identity());
    const TensorId own = call.results[0].tensors[0];
    const auto [entry, is_first] = seen.try_emplace(key, own);
    if (const TracedCall* twin = is_first ? nullptr : editor.producer(entry->second)) {
      // Each result must be unwritten, not only the first.
      for_each_tensor(twin->results, [&](TensorId id) {
        earlier.tensors.push_back(editor.producer(id) != nullptr ? id : no_tensor);
      });
    } else {
      entry->second = own;
    }
    return earlier;
  });
}

}  // namespace keyrail::model
