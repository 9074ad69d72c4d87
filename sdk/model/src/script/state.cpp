#include "state.hpp"

#include "execution/placement.hpp"
#include "execution/weight_wrapping.hpp"
#include "reach.hpp"
#include "writes.hpp"

namespace keyrail::script {
namespace {

class Copier {
 public:
  using Convert = std::function<Tensor(const Tensor&)>;

  explicit Copier(Convert convert, std::optional<Device> device = {})
      : convert_(std::move(convert)), device_(device) {}

  Datum copy(const Datum& datum, size_t depth = 0) {
    if (const auto found = copies_.find(datum.identity()); found != copies_.end()) {
      return found->second;
    }
    switch (datum.kind()) {
      case Kind::device:
        return device_.value_or(datum.device());
      case Kind::tensor:
        return copies_[datum.identity()] = convert_(datum.tensor());
      case Kind::list: {
        const Datum& list = copies_[datum.identity()] = Datum::new_list({});
        list.list() = copy_all(datum.items(), depth);
        return list;
      }
      case Kind::tuple:
        return copies_[datum.identity()] =
                   Datum::new_tuple(copy_all(datum.items(), depth), datum.record().definition);
      case Kind::object:
        return copy_object(datum, depth);
      case Kind::dict:
        return copy_dict(datum, depth);
      default:
        return datum;
    }
  }

 private:
  Data copy_all(const Data& items, size_t depth) {
    Data copied;
    copied.reserve(items.size());
    for (const Datum& item : items) {
      copied.push_back(copy(item, deeper(depth)));
    }
    return copied;
  }

  Datum copy_object(const Datum& source, size_t depth) {
    const Record& record = source.record();
    const Datum& object = copies_[source.identity()] = Datum::new_object(record.definition, {});
    object.record().path = record.path;
    object.record().items = copy_all(record.items, depth);
    return object;
  }

  Datum copy_dict(const Datum& source, size_t depth) {
    const Datum& dict = copies_[source.identity()] = Datum::new_dict();
    for (const auto& [key, value] : source.dict()) {
      dict.dict().set(copy(key, deeper(depth)), copy(value, deeper(depth)));
    }
    return dict;
  }

  Convert convert_;
  std::optional<Device> device_;
  std::map<const void*, Datum> copies_;
};

using Storages = std::set<const kr_storage*>;

void add_storages(const Datum& root, bool enters_objects, Storages& storages) {
  walk(root, [&](const Datum& datum, const std::string& /*path*/) {
    if (datum.is(Kind::tensor) && datum.tensor().raw()->storage != nullptr) {
      storages.insert(datum.tensor().raw()->storage);
    }
    return enters_objects || !datum.is(Kind::object);
  });
}

void for_each_slot(const Datum& root, const Slots& slots,
                   const std::function<void(Record& object, size_t index)>& visit) {
  walk(root, [&](const Datum& datum, const std::string& /*path*/) {
    for (size_t i = 0; datum.is(Kind::object) && i < datum.record().items.size(); ++i) {
      if (slots.contains({datum.record().definition.get(), i}) || slots.contains({nullptr, i})) {
        visit(datum.record(), i);
      }
    }
    return true;
  });
}

Storages written_storages(const Datum& root, const Writes& writes) {
  Storages storages;
  for_each_slot(root, writes.slots, [&](Record& object, size_t index) {
    add_storages(object.items[index], false, storages);
  });
  return storages;
}

}  // namespace

void name_modules(const Datum& root) {
  walk(root, [](const Datum& datum, const std::string& path) {
    if (datum.is(Kind::object)) {
      datum.record().path = path;
    }
    return true;
  });
}

Datum copy_with(const Datum& root, const std::function<Tensor(const Tensor&)>& convert) {
  return Copier(convert).copy(root);
}

Datum place(const Datum& root, const model::Settings& settings) {
  Storages storages;
  add_storages(root, true, storages);
  uint64_t total = 0;
  for (const kr_storage* storage : storages) {
    total += storage->nbytes;
  }
  // Methods may be compiled later, so any tensor may be written. Its version then says so.
  model::Placer placer(settings.device);
  const auto convert = [&](const Tensor& tensor) {
    settings.progress.report(KR_STAGE_LOAD, placer.bytes(), total);
    return placer.place(tensor, KR_STORAGE_CONSTANT);
  };
  Datum placed = Copier(convert, settings.device).copy(root);
  settings.device.synchronize();
  settings.progress.report(KR_STAGE_LOAD, total, total);
  return placed;
}

void wrap_weights(const Bundle& bundle, const model::Settings& settings) {
  if (settings.weight_wrapper == nullptr) {
    return;
  }
  const Scope scope(settings.scope);
  const Writes writes(bundle);
  const Storages written = written_storages(bundle.root, writes);
  // Tied weights stay one. Each original is kept, so that its address stays its own.
  std::map<const void*, std::pair<Datum, Datum>> wrapped;
  for_each_slot(bundle.root, writes.matrices, [&](Record& object, size_t index) {
    Datum& slot = object.items[index];
    if (!slot.is(Kind::tensor) || slot.tensor().dim() != 2 || !is_floating(slot.tensor().dtype()) ||
        written.contains(slot.tensor().raw()->storage)) {
      return;
    }
    auto& [original, wrapper] = wrapped[slot.identity()];
    if (original.is_none()) {
      const std::string& field = object.definition->fields[index].name;
      original = slot;
      wrapper = model::wrap_weight(
          slot.tensor(), text(object.path, object.path.empty() ? "" : ".", field), settings);
    }
    slot = wrapper;
  });
  settings.device.synchronize();
}

bool writes_state(const Bundle& bundle) { return Writes(bundle).changes_state; }

Datum clone_state(const Bundle& bundle) {
  const Storages written = written_storages(bundle.root, Writes(bundle));
  std::map<const kr_storage*, Storage> copies;
  Datum clone = copy_with(bundle.root, [&](const Tensor& tensor) {
    const Storage source = tensor.storage();
    if (!written.contains(source.raw())) {
      return tensor;
    }
    Storage& copy = copies[source.raw()];
    if (!copy) {
      copy = Storage::allocate(source.device(), source.nbytes());
      copy.copy_from(source, source.nbytes());
    }
    return Tensor::over(copy, tensor.dtype(), tensor.sizes(), tensor.strides(),
                        tensor.storage_offset());
  });
  // The clone may run on any stream.
  for (const auto& [source, copy] : copies) {
    copy.device().synchronize();
  }
  return clone;
}

}  // namespace keyrail::script
