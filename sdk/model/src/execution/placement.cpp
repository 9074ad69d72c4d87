#include "placement.hpp"

namespace keyrail::model {
namespace {

Storage upload(const Storage& source, Device device, uint32_t flags) {
  if (device == source.device()) {
    return Storage::wrap(device, source.handle(), source.nbytes(), flags,
                         std::make_shared<Storage>(source));
  }
  Storage target = Storage::allocate(device, source.nbytes(), flags);
  target.copy_from(source, source.nbytes());
  return target;
}

}  // namespace

Tensor Placer::place(const Tensor& tensor, uint32_t flags) {
  const Storage source = tensor.storage();
  if (!source) {
    return tensor;
  }
  auto found = placed_.find(source.raw());
  if (found == placed_.end()) {
    found = placed_.try_emplace(source.raw(), source, upload(source, device_, flags)).first;
    bytes_ += source.nbytes();
  }
  return Tensor::over(found->second.second, tensor.dtype(), tensor.sizes(), tensor.strides(),
                      tensor.storage_offset());
}

bool place_weights(Graph& graph, const Aliasing& aliasing, const Settings& settings) {
  std::vector<Variable*> weights;
  std::map<const kr_storage*, bool> is_written;
  uint64_t total = 0;
  bool has_state = false;
  for (VariableId id = 0; id < graph.variables.size(); ++id) {
    Variable& variable = graph.variables[id];
    if (variable.origin == Origin::weight && variable.value.tensor().storage()) {
      const kr_storage* source = variable.value.tensor().raw()->storage;
      total += is_written.contains(source) ? 0 : source->nbytes;
      is_written[source] |= aliasing.is_written(id);
      has_state |= aliasing.is_written(id);
      weights.push_back(&variable);
    }
  }

  Placer placer(settings.device);
  for (Variable* weight : weights) {
    const Tensor& tensor = weight->value.tensor();
    settings.progress.report(KR_STAGE_LOAD, placer.bytes(), total);
    weight->value =
        placer.place(tensor, is_written[tensor.raw()->storage] ? 0 : KR_STORAGE_CONSTANT);
  }
  // Runs may come on any stream, and a failed upload is a failed load.
  settings.device.synchronize();
  settings.progress.report(KR_STAGE_LOAD, total, total);
  return has_state;
}

}  // namespace keyrail::model
