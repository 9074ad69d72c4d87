#include "placement.hpp"

#include <map>

namespace keyrail::model {
namespace {

struct Placement {
  bool is_written = false;
  Storage storage;
};

Storage place(const Storage& source, Device device, uint32_t flags) {
  if (device == source.device()) {
    return Storage::wrap(device, source.handle(), source.nbytes(), flags,
                         std::make_shared<Storage>(source));
  }
  Storage target = Storage::allocate(device, source.nbytes(), flags);
  target.copy_from(source, source.nbytes());
  return target;
}

}  // namespace

bool place_weights(Graph& graph, const Aliasing& aliasing, const Settings& settings) {
  // The tensors keep the sources alive, so that their addresses stay theirs.
  std::vector<std::pair<Variable*, Tensor>> weights;
  std::map<const kr_storage*, Placement> placements;
  uint64_t total = 0;
  bool has_state = false;
  for (VariableId id = 0; id < graph.variables.size(); ++id) {
    Variable& variable = graph.variables[id];
    // A wrapper has no storage, and was made on the device.
    if (variable.origin == Origin::weight && variable.value.tensor().storage()) {
      const kr_storage* source = variable.value.tensor().raw()->storage;
      total += placements.contains(source) ? 0 : source->nbytes;
      placements[source].is_written |= aliasing.is_written(id);
      has_state |= aliasing.is_written(id);
      weights.emplace_back(&variable, variable.value.tensor());
    }
  }

  uint64_t done = 0;
  for (const auto& [variable, tensor] : weights) {
    Placement& placement = placements[tensor.raw()->storage];
    if (!placement.storage) {
      settings.progress.report(KR_STAGE_LOAD, done, total);
      placement.storage =
          place(tensor.storage(), settings.device, placement.is_written ? 0 : KR_STORAGE_CONSTANT);
      done += placement.storage.nbytes();
    }
    variable->value = Tensor::over(placement.storage, tensor.dtype(), tensor.sizes(),
                                   tensor.strides(), tensor.storage_offset());
  }
  // Runs may come on any stream, and a failed upload is a failed load.
  settings.device.synchronize();
  settings.progress.report(KR_STAGE_LOAD, total, total);
  return has_state;
}

}  // namespace keyrail::model
