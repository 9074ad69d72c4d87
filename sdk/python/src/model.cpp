// Models, with their arguments and results as trees. keyrail/model.py gives them their looks.
#include <keyrail/model.hpp>

#include "bindings.hpp"
#include "interrupts.hpp"
#include "native_call.hpp"
#include "tensor_object.hpp"
#include "values.hpp"

namespace keyrail::python {
namespace {

constexpr int max_depth = 200;

// `codec` is a keyrail.model._Codec, which is asked about all that is not plain.
class TreeReader {
 public:
  explicit TreeReader(nb::handle codec) : codec_(codec) {}

  ValueTree read(nb::handle object, int depth = 0) {
    if (depth == max_depth) {
      fail(ErrorKind::value, "an argument nests more than ", max_depth, " deep");
    }
    PyObject* raw = object.ptr();
    if (is_tensor(raw)) {
      tensors_.append(object);
      return leaf(object);
    }
    if (raw == Py_None || PyLong_CheckExact(raw) || PyFloat_CheckExact(raw) ||
        PyUnicode_CheckExact(raw) || PyBool_Check(raw)) {
      return leaf(object);
    }
    if (is_sequence(raw)) {
      return {PyList_Check(raw) ? KR_STRUCTURE_LIST : KR_STRUCTURE_TUPLE, items(object, depth)};
    }
    const nb::object plain = codec_.attr("take_apart")(object);
    const auto kind = nb::cast<kr_structure_kind>(plain[0]);
    const nb::object content = plain[1];
    if (kind == KR_STRUCTURE_LEAF) {
      return is_tensor(content.ptr()) ? read(content, depth) : leaf(content);
    }
    return {kind, entries(content, depth), leaf(plain[2])};
  }

  std::vector<ValueTree> items(nb::handle sequence, int depth) {
    const nb::object snapshot = owned(PySequence_Tuple(sequence.ptr()));
    std::vector<ValueTree> trees;
    trees.reserve(items_of(snapshot).size());
    for (PyObject* item : items_of(snapshot)) {
      trees.push_back(read(item, depth + 1));
    }
    return trees;
  }

  std::vector<ValueTree> entries(nb::handle dict, int depth) {
    std::vector<ValueTree> trees;
    trees.reserve(nb::len(dict));
    for (const auto& [key, item] : nb::cast<nb::dict>(dict)) {
      trees.push_back(read(item, depth + 1).named(leaf(key)));
    }
    return trees;
  }

  /// The objects of the tensors that were read, for the handlers that a call reaches.
  Arguments tensors() const { return {items_of(tensors_), {}}; }

 private:
  static Value leaf(nb::handle object) {
    ValueReader reader(Fit::exact);
    kr_value value{};
    if (!reader.read_any(object.ptr(), value)) {
      fail(ErrorKind::type, "a model cannot take a ", Py_TYPE(object.ptr())->tp_name,
           "; make a tensor of it with keyrail.as_tensor");
    }
    return value;
  }

  nb::handle codec_;
  nb::list tensors_;
};

nb::object tree_object(const kr_tree& tree, nb::handle codec) {
  if (tree.kind == KR_STRUCTURE_LEAF) {
    return object_of(tree.value);
  }
  nb::list keys;
  nb::list items;
  bool has_keys = false;
  for (const kr_tree& child : std::span(tree.children, tree.child_count)) {
    has_keys |= child.key.kind != KR_NONE;
    keys.append(object_of(child.key));
    items.append(tree_object(child, codec));
  }
  if (tree.kind == KR_STRUCTURE_LIST) {
    return items;
  }
  if (tree.kind == KR_STRUCTURE_TUPLE && !has_keys) {
    return owned(PyList_AsTuple(items.ptr()));
  }
  return codec.attr("put_together")(tree.kind, object_of(tree.value), keys, items);
}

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
           const char* wrap_weights) {
  const std::string file(path.c_str(), path.size());
  const ModelOptions options = interruptible({.device = device,
                                              .threads = threads,
                                              .fallback = static_cast<Fallback>(fallback),
                                              .wrap_weights = wrap_weights});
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
