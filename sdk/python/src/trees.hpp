// Nested Python values to and from a model's trees.
#pragma once

#include <keyrail/value_tree.hpp>

#include "native_call.hpp"
#include "tensor_object.hpp"
#include "values.hpp"

namespace keyrail::python {

// `codec` is a keyrail._model._Codec, which is asked about all that is not plain.
class TreeReader {
 public:
  /// What it does with Keyrail's own tensors.
  enum class Tensors { takes, asks_about };

  explicit TreeReader(nb::handle codec, Tensors tensors = Tensors::takes)
      : codec_(codec), takes_tensors_(tensors == Tensors::takes) {}

  ValueTree read(nb::handle object, int depth = 0) {
    if (depth == max_depth) {
      fail(ErrorKind::value, "an argument nests more than ", max_depth, " deep");
    }
    PyObject* raw = object.ptr();
    if (takes_tensors_ && is_tensor(raw)) {
      return tensor_leaf(object);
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
      return is_tensor(content.ptr()) ? tensor_leaf(content) : leaf(content);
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
  ValueTree tensor_leaf(nb::handle tensor) {
    tensors_.append(tensor);
    return leaf(tensor);
  }

  static constexpr int max_depth = 200;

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
  bool takes_tensors_;
  nb::list tensors_;
};

inline nb::object tree_object(const kr_tree& tree, nb::handle codec) {
  if (tree.kind == KR_STRUCTURE_LEAF) {
    return object_of(tree.value);
  }
  nb::list keys;
  nb::list items;
  bool has_keys = false;
  for (const kr_tree& child : std::span(tree.children, tree.child_count)) {
    has_keys |= child.key.kind != KR_KIND_NONE;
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

}  // namespace keyrail::python
