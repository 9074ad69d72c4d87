// Models, with their arguments and results as trees. keyrail/model.py gives them their looks.
#include <keyrail/model.hpp>

#include "bindings.hpp"
#include "interrupts.hpp"
#include "native_call.hpp"
#include "tensor_object.hpp"
#include "trees.hpp"
#include "values.hpp"

namespace keyrail::python {
namespace {

// A model may be busy on a thread that needs the GIL.
template <class Body>
auto unlocked(const Body& body) {
  std::optional<decltype(body())> result;
  without_gil([&] { result.emplace(body()); });
  return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access)
}

nb::list string_objects(const std::vector<std::string>& strings) {
  nb::list objects;
  for (const std::string& string : strings) {
    objects.append(string_object(string));
  }
  return objects;
}

// As (kind, key, children).
nb::object structure_object(const kr_structure& structure) {
  nb::list children;
  for (const kr_structure* child : std::span(structure.children, structure.child_count)) {
    children.append(structure_object(*child));
  }
  return nb::make_tuple(structure.kind, string_object(structure.key), children);
}

Model load(const nb::bytes& path, const char* device, uint32_t threads, kr_fallback fallback,
           const char* wrap_weights, bool optimize) {
  const std::string file(path.c_str(), path.size());
  const ModelOptions options = interruptible({.device = device,
                                              .threads = threads,
                                              .fallback = static_cast<Fallback>(fallback),
                                              .wrap_weights = wrap_weights,
                                              .optimize = optimize});
  return unlocked([&] { return Model::load(file, options); });
}

nb::object call(const Method& method, const nb::tuple& args, const nb::dict& kwargs,
                nb::handle codec) {
  TreeReader reader(codec);
  std::vector<ValueTree> arguments = reader.items(args, 0);
  std::ranges::move(reader.entries(kwargs, 0), std::back_inserter(arguments));
  std::optional<Output> output;
  NativeCall native(reader.tensors());
  native.run(true, [&] { output = method.call(arguments); });
  return tree_object(output->raw(), codec);  // NOLINT(bugprone-unchecked-optional-access)
}

nb::list sample_inputs(const Method& method) {
  nb::list objects;
  for (const Value& value : unlocked([&] { return method.sample_inputs(); })) {
    objects.append(object_of(value.raw()));
  }
  return objects;
}

nb::object optimized_graph(const Method& method, const nb::tuple& inputs, nb::handle codec) {
  std::vector<Value> values;
  values.reserve(inputs.size());
  for (const ValueTree& input : TreeReader(codec).items(inputs, 0)) {
    if (input.raw().kind != KR_STRUCTURE_LEAF) {
      fail(ErrorKind::type, "optimized_graph takes flat inputs: tensors and plain values");
    }
    values.emplace_back(input.raw().value);
  }
  return string_object(unlocked([&] { return method.optimized_graph(values); }));
}

void save(const Model& model, const nb::bytes& path) {
  const std::string file(path.c_str(), path.size());
  without_gil([&] { model.save(file); });
}

nb::bytes extra_file(const Model& model, const char* name) {
  const std::string content = model.extra_file(name);
  return nb::bytes(content.data(), content.size());
}

nb::object attribute(const Model& model, const char* path, nb::handle codec) {
  return tree_object(unlocked([&] { return model.attribute(path); }).raw(), codec);
}

void set_attribute(const Model& model, const char* path, nb::handle value, nb::handle codec) {
  const ValueTree tree = TreeReader(codec).read(value);
  without_gil([&] { model.set_attribute(path, tree); });
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Method>(module, "ModelMethod")
      .def("call", call)
      .def("parameters",
           [](const Method& self) { return structure_object(*self.raw()->parameters); })
      .def("sample_inputs", sample_inputs)
      .def("optimized_graph", optimized_graph)
      .def("graph", [](const Method& self) {
        return string_object(unlocked([&] { return self.graph(); }));
      });

  nb::class_<Model>(module, "Model")
      .def("methods", [](const Model& self) { return string_objects(self.methods()); })
      .def("method", [](const Model& self,
                        const char* name) { return unlocked([&] { return self.method(name); }); })
      .def("clone", [](const Model& self) { return unlocked([&] { return self.clone(); }); })
      .def("save", save)
      .def("cancel", &Model::cancel)
      .def("extra_files", [](const Model& self) { return string_objects(self.extra_files()); })
      .def("extra_file", extra_file)
      .def("attribute", attribute)
      .def("set_attribute", set_attribute, nb::arg(), nb::arg().none(), nb::arg())
      .def("device", [](const Model& self) { return device_object(self.device()); });

  module.def("load", load);
}

}  // namespace keyrail::python
