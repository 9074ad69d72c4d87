#include "pickle_globals.hpp"

#include "bytes.hpp"
#include "dtypes.hpp"

#include <array>

namespace keyrail::files {
namespace {

using Kind = PickleObject::Kind;

// Enough for any name that is known, and for the message about one that is not.
constexpr size_t max_name_length = 200;
constexpr size_t max_class_name_length = 1024;

constexpr std::array<std::pair<std::string_view, DType>, 12> storage_types = {{
    {"torch.BoolStorage", DType::boolean},
    {"torch.ByteStorage", DType::uint8},
    {"torch.CharStorage", DType::int8},
    {"torch.ShortStorage", DType::int16},
    {"torch.IntStorage", DType::int32},
    {"torch.LongStorage", DType::int64},
    {"torch.HalfStorage", DType::float16},
    {"torch.BFloat16Storage", DType::bfloat16},
    {"torch.FloatStorage", DType::float32},
    {"torch.DoubleStorage", DType::float64},
    {"torch.ComplexFloatStorage", DType::complex64},
    {"torch.ComplexDoubleStorage", DType::complex128},
}};

PickleObject* build_ordered_dict(PickleHeap& heap, const PickleObject& arguments) {
  if (!arguments.members(0).empty()) {
    fail_pickle("an OrderedDict is given arguments");
  }
  return heap.add(Kind::dict);
}

// (storage, offset, sizes, strides, requires_grad, hooks[, flags])
PickleObject* build_tensor(PickleHeap& heap, const PickleObject& arguments) {
  constexpr size_t flags = 6;
  const auto given = arguments.members(flags);
  if (given.size() > flags && !given[flags]->items.empty()) {
    fail(ErrorKind::unsupported,
         "the pickle holds a lazily negated or conjugated tensor. Save a clone of it.");
  }
  const Tensor& flat = given[0]->expect(Kind::storage).value.tensor();
  return heap.add_leaf(
      flat.restrided(given[2]->integers(), given[3]->integers(), given[1]->integer()));
}

// (tensor, requires_grad, hooks)
PickleObject* build_parameter(PickleHeap& heap, const PickleObject& arguments) {
  return heap.add_leaf(arguments.members(1)[0]->tensor());
}

// (function, class, its arguments, attributes). torch.export leaves attributes on dynamic inputs.
PickleObject* build_with_attributes(PickleHeap& heap, const PickleObject& arguments) {
  return build_tensor(heap, *arguments.members(3)[2]);
}

PickleObject* build_size(PickleHeap& /*heap*/, const PickleObject& arguments) {
  PickleObject* sizes = arguments.members(1)[0];
  sizes->expect(Kind::tuple);
  return sizes;
}

// (type[, index])
PickleObject* build_device(PickleHeap& heap, const PickleObject& arguments) {
  const auto given = arguments.members(1);
  const std::string_view type = given[0]->string().substr(0, max_name_length);
  return heap.add(Kind::device,
                  given.size() > 1 ? text(type, ":", given[1]->integer()) : text(type));
}

// (list) or (list or dict, the text of its type). The type is known from where it is put.
PickleObject* build_container(PickleHeap& /*heap*/, const PickleObject& arguments) {
  PickleObject* container = arguments.members(1)[0];
  container->expect(container->kind == Kind::dict ? Kind::dict : Kind::list);
  return container;
}

// (real, imaginary). Scripts have no complex numbers, so it becomes a tensor with no dimensions.
PickleObject* build_complex(PickleHeap& heap, const PickleObject& arguments) {
  const auto parts = arguments.members(2);
  const Tensor pair =
      Tensor::of<double>({parts[0]->value.as<double>(), parts[1]->value.as<double>()}, {2});
  return heap.add_leaf(Tensor::over(pair.storage(), DType::complex128, {}));
}

bool is_quantised(std::string_view name) {
  return name == "torch._utils._rebuild_qtensor" || name.starts_with("torch.per_tensor_") ||
         name.starts_with("torch.per_channel_") ||
         (name.starts_with("torch.Q") && name.ends_with("Storage"));
}

using Builder = PickleObject* (*)(PickleHeap&, const PickleObject& arguments);

Builder builder_for(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Builder>, 12> builders = {{
      {"builtins.complex", build_complex},
      {"torch.jit._pickle.build_boollist", build_container},
      {"torch.jit._pickle.build_doublelist", build_container},
      {"torch.jit._pickle.build_intlist", build_container},
      {"torch.jit._pickle.build_tensorlist", build_container},
      {"torch.jit._pickle.restore_type_tag", build_container},
      {"collections.OrderedDict", build_ordered_dict},
      {"torch._utils._rebuild_tensor_v2", build_tensor},
      {"torch._utils._rebuild_parameter", build_parameter},
      {"torch._tensor._rebuild_from_type_v2", build_with_attributes},
      {"torch.Size", build_size},
      {"torch.device", build_device},
  }};
  for (const auto& [known, builder] : builders) {
    if (known == name) {
      return builder;
    }
  }
  return nullptr;
}

}  // namespace

PickleObject* PickleGlobals::find(std::string_view module, std::string_view name) {
  if (dialect_ == Dialect::script && (module == "__torch__" || module.starts_with("__torch__."))) {
    if (module.size() + name.size() > max_class_name_length) {
      fail_pickle("the name of a class has more than ", max_class_name_length, " bytes");
    }
    return heap_.add(Kind::script_class, text(module, ".", name));
  }
  const std::string path =
      text(module.substr(0, max_name_length), ".", name.substr(0, max_name_length));
  if (builder_for(path) != nullptr) {
    return heap_.add(Kind::global, path);
  }
  if (dialect_ == Dialect::script && is_quantised(path)) {
    return heap_.add(Kind::quantised, path);
  }
  if (path == "torch.Tensor") {
    return heap_.add_leaf(path);
  }
  for (const auto& [known, dtype] : storage_types) {
    if (known == path) {
      return heap_.add(Kind::storage_type, dtype);
    }
  }
  for (const DType dtype : each_dtype) {
    if (module == "torch" && name == name_of(dtype)) {
      return heap_.add_leaf(dtype);
    }
  }
  fail(ErrorKind::unsupported, "the pickle needs the Python object \"", printable(path),
       "\". Only tensors, numbers, strings, tuples, lists and dicts are read, and no code is run.");
}

PickleObject* PickleGlobals::call(const PickleObject& callable, const PickleObject& arguments) {
  if (callable.kind == Kind::quantised) {
    return heap_.add(Kind::quantised, callable.value);
  }
  if (callable.kind == Kind::script_class) {
    PickleObject* member = heap_.add(Kind::enum_member, callable.value);
    member->items.push_back(heap_.add_leaf(arguments.expect(Kind::leaf).value));
    return member;
  }
  const Builder build = builder_for(callable.expect(Kind::global).value.as<std::string_view>());
  return build(heap_, arguments);
}

// ("storage", type, key, device, element count)
PickleObject* PickleGlobals::storage(const PickleObject& id) {
  const auto given = id.members(5);
  if (given[0]->string() != "storage") {
    fail_pickle("a persistent id is not that of a storage");
  }
  if (given[1]->kind == Kind::quantised) {
    return given[1];
  }
  const DType dtype = given[1]->expect(Kind::storage_type).value.as<DType>();
  const std::string_view key = given[2]->string().substr(0, max_name_length);

  PickleObject*& object = storages_[std::string(key)];
  if (object == nullptr) {
    const Storage storage = source_(key);
    const auto count = static_cast<int64_t>(storage.nbytes() / size_of(dtype));
    if (count < given[4]->integer()) {
      fail_pickle("storage \"", printable(key), "\" should hold ", given[4]->integer(),
                  " elements, but holds ", count);
    }
    if (dtype == DType::boolean) {
      normalize_bools(static_cast<std::byte*>(storage.handle()), storage.nbytes());
    }
    object = heap_.add(Kind::storage, Tensor::over(storage, dtype, {count}));
  }
  if (object->value.tensor().dtype() != dtype) {
    fail_pickle("storage \"", printable(key), "\" is given two dtypes");
  }
  return object;
}

}  // namespace keyrail::files
