// Models, with flat arguments and results. keyrail/model.py nests them.
#include <keyrail/model.hpp>

#include "bindings.hpp"
#include "native_call.hpp"
#include "values.hpp"

namespace keyrail::python {
namespace {

// As (kind, key, children).
nb::object structure_object(const kr_structure& structure) {
  nb::list children;
  for (const kr_structure* child : std::span(structure.children, structure.child_count)) {
    children.append(structure_object(*child));
  }
  return nb::make_tuple(structure.kind, string_object(structure.key), children);
}

nb::list objects_of(const std::vector<Value>& values) {
  nb::list objects;
  for (const Value& value : values) {
    objects.append(object_of(value.raw()));
  }
  return objects;
}

Model load(const nb::bytes& path, const char* device, uint32_t threads, kr_fallback fallback,
           const char* wrap_weights) {
  const std::string file(path.c_str(), path.size());
  const ModelOptions options{.device = device,
                             .threads = threads,
                             .fallback = static_cast<Fallback>(fallback),
                             .wrap_weights = wrap_weights};
  std::optional<Model> model;
  without_gil([&] { model = Model::load(file, options); });
  return std::move(*model);  // NOLINT(bugprone-unchecked-optional-access)
}

nb::list run(const Method& method, const nb::tuple& leaves) {
  ValueReader reader(Fit::exact);
  std::vector<kr_value> inputs(leaves.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    PyObject* leaf = PyTuple_GET_ITEM(leaves.ptr(), i);
    if (!reader.read_any(leaf, inputs[i])) {
      fail(ErrorKind::type, "a model cannot take a ", Py_TYPE(leaf)->tp_name,
           "; make a tensor of it with keyrail.as_tensor");
    }
  }
  std::vector<Value> outputs;
  NativeCall native({items_of(leaves), {}});
  native.run(true, [&] { outputs = method.run_boxed(inputs).values(); });
  return objects_of(outputs);
}

nb::list sample_inputs(const Method& method) {
  std::vector<Value> inputs;
  without_gil([&] { inputs = method.sample_inputs(); });
  return objects_of(inputs);
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Method>(module, "ModelMethod")
      .def("run", run)
      .def("parameters",
           [](const Method& self) { return structure_object(*self.raw()->parameters); })
      .def("result", [](const Method& self) { return structure_object(*self.raw()->result); })
      .def("sample_inputs", sample_inputs)
      .def("graph", [](const Method& self) { return string_object(self.graph()); });

  nb::class_<Model>(module, "Model")
      .def("method", [](const Model& self, const char* name) { return self.method(name); })
      .def("device", [](const Model& self) { return device_object(self.device()); });

  module.def("load", load);
}

}  // namespace keyrail::python
