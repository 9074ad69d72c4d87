// keyrail._C, and what it tells Python about the registry.
#include <keyrail/discovery.hpp>

#include "bindings.hpp"
#include "errors.hpp"
#include "native_call.hpp"
#include "tensor_object.hpp"
#include "values.hpp"

namespace keyrail::python {
namespace {

nb::list operator_names(const char* name_space) {
  nb::list names;
  for (const Operator op : operators(name_space)) {
    names.append(string_object(op.name()));
  }
  return names;
}

nb::list describe(std::span<const kr_argument* const> arguments) {
  nb::list described;
  for (const kr_argument* argument : arguments) {
    described.append(nb::make_tuple(argument->name, argument->type,
                                    (argument->flags & KR_ARGUMENT_HAS_DEFAULT) != 0,
                                    (argument->flags & KR_ARGUMENT_KEYWORD_ONLY) != 0,
                                    (argument->flags & KR_ARGUMENT_WRITTEN) != 0));
  }
  return described;
}

nb::tuple describe_operator(const char* name) {
  const Operator op(name);
  return nb::make_tuple(op.raw()->schema, describe(op.arguments()), describe(op.results()));
}

// Makes the thread's settings changeable.
kr_scope& own_scope() {
  static thread_local kr_scope scope;
  scope = *api().scope();
  scope.struct_size = sizeof(scope);
  api().swap_scope(&scope);
  return scope;
}

nb::object constant_copy(nb::handle tensor, nb::handle device_name) {
  const Tensor source = tensor_from(tensor).contiguous();
  const Device device = device_from(device_name);
  const Storage storage = Storage::allocate(device, source.nbytes(), KR_STORAGE_CONSTANT);
  without_gil([&] {
    storage.copy_from(source.storage(), source.nbytes(), source.byte_offset());
    device.synchronize();
  });
  return tensor_object(Tensor::over(storage, source.dtype(), source.sizes()));
}

// A number that stands for its storage while that lives, and a vector over all of it. Or None.
nb::object whole_storage(nb::handle object) {
  const Tensor& tensor = tensor_from(object);
  const Storage storage = tensor.storage();
  if (!storage || tensor.layout() != KR_LAYOUT_STRIDED) {
    return nb::none();
  }
  const auto length = static_cast<int64_t>(storage.nbytes() / tensor.element_size());
  return nb::make_tuple(reinterpret_cast<uintptr_t>(storage.raw()),
                        tensor_object(Tensor::over(storage, tensor.dtype(), {length})));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_python_error(error);
  }
}

void bind_registry(nb::module_& module) {
  module.attr("version") = api().version;
  module.def("adopt_classes", adopt_classes);
  module.def("operator_names", operator_names);
  module.def("describe_operator", describe_operator);
  module.def("generation", [] { return api().generation(); });
  module.def("add_search_folder", [](const char* path) { add_search_folder(path); });
  module.def("constant_copy", constant_copy);
  module.def("whole_storage", whole_storage);
  module.def("swap_fallback",
             [](kr_fallback policy) { return std::exchange(own_scope().fallback, policy); });
  module.def("set_threads", [](uint32_t count) { own_scope().threads = count; });
  module.def("threads", [] { return api().scope()->threads; });
  module.def("device_count",
             [](nb::handle name) { return device_from(name).backend().device_count; });
  module.def("synchronize", [](nb::handle name) {
    const Device device = device_from(name);
    without_gil([&] { device.synchronize(); });
  });
  module.def("namespaces", [] {
    nb::list names;
    for (const std::string& name : provided(Provision::operators)) {
      names.append(string_object(name));
    }
    return names;
  });
}

}  // namespace
}  // namespace keyrail::python

NB_MODULE(_C, module) {  // NOLINT: the macro's own declarations
  namespace python = keyrail::python;
  // The package's classes and functions live until the process ends.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::translate);
  python::NativeCall::take_over_warnings();
  python::guard_against_forks();
  python::bind_registry(module);
  python::bind_tensor(module);
  python::bind_function(module);
  python::bind_elements(module);
  python::bind_dlpack(module);
  python::bind_subclasses(module);
  python::bind_overrides(module);
  python::bind_modes(module);
  python::bind_model(module);
  python::bind_plugins(module);
  python::bind_scripting(module);
}
