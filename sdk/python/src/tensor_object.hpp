// TensorBase, the Python object that holds a tensor. It is written against the C API, since one is
// made for every result and needs none of the bookkeeping that a bound class has.
#pragma once

#include "classes.hpp"

namespace keyrail::python {

struct Identity;

struct TensorObject {
  PyObject head;
  /// Owned, and never NULL.
  kr_tensor* tensor;
  /// Owned by the tensor. NULL unless its type is a class that was written in Python.
  Identity* identity;
};

extern PyTypeObject* tensor_base;

inline bool is_tensor(nb::handle object) {
  PyTypeObject* type = Py_TYPE(object.ptr());
  return type == classes.tensor || type == classes.recent_subclass ||
         PyType_IsSubtype(type, tensor_base) != 0;
}

/// Only if `object` is one.
inline const Tensor& held_tensor(nb::handle object) {
  return Tensor::borrow(reinterpret_cast<TensorObject*>(object.ptr())->tensor);
}

/// Fails unless `object` is one.
const Tensor& tensor_from(nb::handle object);

/// Every tensor reaches Python through here, so this is where its class is chosen.
nb::object tensor_object(Tensor tensor);

}  // namespace keyrail::python
