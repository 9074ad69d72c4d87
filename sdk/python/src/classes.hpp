// The classes that the package writes in Python, and that the extension makes and recognises.
#pragma once

#include <nanobind/nanobind.h>
#include <keyrail/tensor.hpp>

#include <array>
#include <optional>

namespace keyrail::python {

namespace nb = nanobind;

/// Set once, while the package is imported, and never released.
struct Classes {
  PyTypeObject* tensor = nullptr;
  /// The subclass that was last instantiated, which saves a search of its bases. It changes.
  PyTypeObject* recent_subclass = nullptr;
  PyTypeObject* size = nullptr;
  PyTypeObject* device = nullptr;
  PyTypeObject* dtype = nullptr;
  PyTypeObject* layout = nullptr;
  PyTypeObject* memory_format = nullptr;
  /// By the ABI's number.
  std::array<PyObject*, 64> dtypes{};
  std::array<PyObject*, 1> layouts{};
  std::array<PyObject*, 4> memory_formats{};
};

extern Classes classes;

void adopt_classes(nb::handle tensor);

nb::object dtype_object(DType dtype);
/// Fails unless `object` is one of the package's dtypes.
DType dtype_from(nb::handle object);

nb::object device_object(Device device);
/// From a device or its name.
Device device_from(nb::handle object);

/// Takes over the result of a C API call, or throws the error that it set.
inline nb::object owned(PyObject* result) {
  if (result == nullptr) [[unlikely]] {
    throw nb::python_error();
  }
  return nb::steal(result);
}

inline bool is_sequence(PyObject* object) { return PyTuple_Check(object) || PyList_Check(object); }

/// Of a tuple, or of a list until it changes.
inline std::span<PyObject* const> items_of(nb::handle sequence) {
  return {PySequence_Fast_ITEMS(sequence.ptr()),
          static_cast<size_t>(PySequence_Fast_GET_SIZE(sequence.ptr()))};
}

/// Visits each object, or its items if it is a tuple or a list.
template <class Visit>
void for_each_leaf(std::span<PyObject* const> objects, Visit visit) {
  for (PyObject* object : objects) {
    if (!is_sequence(object)) {
      visit(object);
      continue;
    }
    for (size_t i = 0; i < items_of(object).size(); ++i) {
      visit(items_of(object)[i]);
    }
  }
}

/// Valid as long as `string`.
std::string_view text_of(nb::handle string);
/// Bytes that are not UTF-8 become escapes.
nb::object string_object(std::string_view text);

}  // namespace keyrail::python
