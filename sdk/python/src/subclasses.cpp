#include "subclasses.hpp"

#include <keyrail/subclass.hpp>

#include "bindings.hpp"
#include "handlers.hpp"
#include "tensor_object.hpp"
#include "values.hpp"

namespace keyrail::python {
namespace {

// By number. Types live as long as the process, and so do their classes.
std::vector<Subclass>& subclasses() {
  static auto* const all = new std::vector<Subclass>();
  return *all;
}

uint32_t adopt(nb::handle cls, TensorType type, bool is_plugins) {
  auto* python = reinterpret_cast<PyTypeObject*>(cls.ptr());
  if (PyType_Check(python) == 0 || PyType_IsSubtype(python, tensor_base) == 0) {
    fail(ErrorKind::type, "expected a subclass of Tensor");
  }
  subclasses().resize(std::max<size_t>(subclasses().size(), type.number() + 1));
  subclasses()[type.number()] = {python, is_plugins};
  cls.inc_ref();
  return type.number();
}

uint32_t define_type(nb::handle cls, uint32_t base, bool overrides, bool wraps,
                     const nb::tuple& operators) {
  TypeOptions options{.name = std::string(text_of(cls.attr("__name__"))), .base = TensorType(base)};
  if (overrides) {
    options.override = type_handler(cls, KR_LEVEL_FUNCTION);
  }
  if (wraps) {
    options.dispatch = type_handler(cls, KR_LEVEL_DISPATCH);
  }
  for (const nb::handle name : operators) {
    options.operators.push_back(text_of(name).data());
  }
  return adopt(cls, TensorType::define(options), false);
}

// Metadata from a dict, which the caller holds.
class Fields {
 public:
  explicit Fields(const nb::dict& given) {
    for (const auto [name, object] : given) {
      kr_value value{};
      if (!reader_.read_any(object.ptr(), value)) {
        fail(ErrorKind::type, "a tensor's metadata cannot be a ", Py_TYPE(object.ptr())->tp_name);
      }
      items_.emplace_back(text_of(name).data(), value);
    }
  }

  List<Field> items() const { return items_; }

 private:
  ValueReader reader_{Fit::exact};
  std::vector<Field> items_;
};

nb::object retyped(nb::handle tensor, uint32_t type, const nb::dict& fields) {
  return tensor_object(as_subclass(tensor_from(tensor), TensorType(type), Fields(fields).items()));
}

nb::object new_wrapper(uint32_t type, const nb::tuple& sizes, const nb::tuple& strides,
                       nb::handle dtype, nb::handle device, const nb::dict& fields) {
  return tensor_object(make_wrapper(TensorType(type), integers_from(sizes), integers_from(strides),
                                    dtype_from(dtype), device_from(device),
                                    Fields(fields).items()));
}

nb::dict metadata(nb::handle tensor) {
  nb::dict fields;
  for (const kr_field& field : metadata_of(tensor_from(tensor))) {
    fields[string_object(field.name)] = object_of(field.value);
  }
  return fields;
}

}  // namespace

Subclass subclass_numbered(uint32_t type) {
  if (type >= subclasses().size() || subclasses()[type].python == nullptr) [[unlikely]] {
    const kr_type_def& def = *api().type(type);
    const nb::handle base = def.base != 0 ? subclass_numbered(def.base).python : classes.tensor;
    nb::module_::import_("keyrail._plugin_types")
        .attr("make_class")(type, string_object(def.name), base, def.override.function != nullptr);
  }
  return subclasses().at(type);
}

void bind_subclasses(nb::module_& module) {
  module.def("define_type", define_type);
  module.def("find_type", [](const char* name) { return TensorType(std::string(name)).number(); });
  module.def("adopt_type",
             [](nb::handle cls, uint32_t type) { adopt(cls, TensorType(type), true); });
  module.def("as_subclass", retyped);
  module.def("make_wrapper", new_wrapper);
  module.def("metadata", metadata);
}

}  // namespace keyrail::python
