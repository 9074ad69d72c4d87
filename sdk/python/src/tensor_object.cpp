#include "tensor_object.hpp"

#include "bindings.hpp"
#include "errors.hpp"
#include "overrides.hpp"
#include "subclasses.hpp"

namespace keyrail::python {

PyTypeObject* tensor_base = nullptr;

/// What a tensor remembers of its Python object. The runtime may hold the tensor for longer than
/// that lives, and the next object for it gets the same attributes.
struct Identity {
  /// Borrowed, or NULL.
  PyObject* object = nullptr;
  PyObject* attributes = nullptr;
};

namespace {

TensorObject& fields_of(nb::handle self) { return *reinterpret_cast<TensorObject*>(self.ptr()); }

nb::object instance_of(PyTypeObject* type, Tensor tensor) {
  nb::object object = owned(type->tp_alloc(type, 0));
  fields_of(object).tensor = tensor.release();
  return object;
}

Identity& identity_of(const Tensor& tensor) {
  static constexpr char key = 0;
  void* found = api().tensor_attach(tensor.raw(), &key, nullptr, nullptr);
  if (found == nullptr) {
    PyObject* attributes = owned(PyDict_New()).release().ptr();
    found =
        api().tensor_attach(tensor.raw(), &key, new Identity{nullptr, attributes}, [](void* data) {
          const std::unique_ptr<Identity> identity(static_cast<Identity*>(data));
          release_object(identity->attributes);
        });
  }
  if (found == nullptr) {
    throw std::bad_alloc();
  }
  return *static_cast<Identity*>(found);
}

nb::object subclass_object(Tensor tensor) {
  const Subclass subclass = subclass_numbered(tensor.raw()->type);
  classes.recent_subclass = subclass.python;
  if (subclass.is_plugins) {
    return instance_of(subclass.python, std::move(tensor));
  }
  Identity& identity = identity_of(tensor);
  if (identity.object != nullptr && Py_REFCNT(identity.object) > 0) {
    return nb::borrow(identity.object);
  }
  nb::object object = instance_of(subclass.python, std::move(tensor));
  fields_of(object).identity = &identity;
  identity.object = object.ptr();
  if (PyObject_GenericSetDict(object.ptr(), identity.attributes, nullptr) != 0) {
    throw nb::python_error();
  }
  return object;
}

// Takes a copy, since allocating may run a finaliser that resizes the tensor.
nb::object tuple_of(const Dims& numbers) {
  nb::object tuple = owned(PyTuple_New(numbers.length()));
  for (int64_t i = 0; i < numbers.length(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, owned(PyLong_FromLongLong(numbers[i])).release().ptr());
  }
  return tuple;
}

nb::object shape(const Tensor& tensor) {
  return nb::handle(reinterpret_cast<PyObject*>(classes.size))(tuple_of(tensor.sizes()));
}

nb::object strides(const Tensor& tensor) { return tuple_of(tensor.strides()); }
nb::object dtype(const Tensor& tensor) { return dtype_object(tensor.dtype()); }
nb::object device(const Tensor& tensor) { return device_object(tensor.device()); }
nb::object ndim(const Tensor& tensor) { return nb::int_(tensor.dim()); }
nb::object numel(const Tensor& tensor) { return nb::int_(tensor.numel()); }
nb::object offset(const Tensor& tensor) { return nb::int_(tensor.storage_offset()); }
nb::object is_row_major(const Tensor& tensor) { return nb::bool_(tensor.is_contiguous()); }
nb::object is_cpu(const Tensor& tensor) { return nb::bool_(tensor.device().is_host()); }

nb::object is_wrapper(const Tensor& tensor) { return nb::bool_(tensor.raw()->storage == nullptr); }

nb::object names(const Tensor& tensor) {
  const kr_names* given = api().tensor_names(tensor.raw());
  // They are interned, and so outlive the struct.
  std::vector<const char*> copied(tensor.dim());
  if (given != nullptr) {
    copied.assign(given->names, given->names + given->count);
  }
  nb::list list;
  for (const char* name : copied) {
    list.append(name != nullptr ? string_object(name) : nb::none());
  }
  return owned(PyList_AsTuple(list.ptr()));
}

nb::object address(const Tensor& tensor) {
  const bool has_address = tensor.raw()->storage != nullptr &&
                           (tensor.device().backend().flags & KR_BACKEND_POINTERS) != 0;
  return nb::int_(has_address ? reinterpret_cast<uintptr_t>(tensor.bytes()) : 0);
}

// For other libraries, whose writes to a weight would go unseen by what was made from it.
nb::object is_read_only(const Tensor& tensor) {
  const kr_storage* storage = tensor.raw()->storage;
  return nb::bool_(storage != nullptr &&
                   (storage->flags & (KR_STORAGE_READ_ONLY | KR_STORAGE_CONSTANT)) != 0);
}

template <nb::object (*read)(const Tensor&)>
PyObject* get(PyObject* self, void* /*closure*/) {
  return to_cpython([&] { return read(held_tensor(self)); });
}

constexpr std::array method_names{"dim", "numel", "storage_offset", "data_ptr"};

template <size_t index, nb::object (*read)(const Tensor&)>
PyMethodDef method() {
  const auto call = [](PyObject* self, PyObject* /*no_arguments*/) {
    return to_cpython([&] {
      const Arguments arguments{{&self, 1}, {}};
      const Interest interest = interest_in(arguments.all());
      return interest.takes_function()
                 ? interpose({nb::getattr(tensor_base, method_names[index]), arguments}, interest)
                 : read(held_tensor(self));
    });
  };
  return {method_names[index], call, METH_NOARGS, nullptr};
}

// While only this object holds the tensor, the tensor's hold on the attributes is the object's.
int traverse(PyObject* self, visitproc visit, void* arg) {
  const TensorObject& fields = fields_of(self);
  if (fields.identity != nullptr &&
      __atomic_load_n(&fields.tensor->references, __ATOMIC_RELAXED) == 1) {
    Py_VISIT(fields.identity->attributes);
  }
  Py_VISIT(Py_TYPE(self));
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  const TensorObject& fields = fields_of(self);
  if (fields.identity != nullptr && fields.identity->object == self) {
    fields.identity->object = nullptr;
  }
  const Tensor released = Tensor::adopt(fields.tensor);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace

const Tensor& tensor_from(nb::handle object) {
  if (!is_tensor(object)) {
    fail(ErrorKind::type, "expected a Tensor, got ", Py_TYPE(object.ptr())->tp_name);
  }
  return held_tensor(object);
}

nb::object tensor_object(Tensor tensor) {
  if (!tensor) {
    return nb::none();
  }
  return tensor.raw()->type == 0 ? instance_of(classes.tensor, std::move(tensor))
                                 : subclass_object(std::move(tensor));
}

void bind_tensor(nb::module_& module) {
  static PyGetSetDef properties[] = {
      {"shape", get<shape>, nullptr, nullptr, nullptr},
      {"dtype", get<dtype>, nullptr, nullptr, nullptr},
      {"device", get<device>, nullptr, nullptr, nullptr},
      {"ndim", get<ndim>, nullptr, nullptr, nullptr},
      {"is_cpu", get<is_cpu>, nullptr, nullptr, nullptr},
      {"names", get<names>, nullptr, nullptr, nullptr},
      {"_is_wrapper", get<is_wrapper>, nullptr, nullptr, nullptr},
      {"_strides", get<strides>, nullptr, nullptr, nullptr},
      {"_is_row_major", get<is_row_major>, nullptr, nullptr, nullptr},
      {"_is_read_only", get<is_read_only>, nullptr, nullptr, nullptr},
      {}};
  static PyMethodDef methods[] = {
      method<0, ndim>(), method<1, numel>(), method<2, offset>(), method<3, address>(), {}};
  static PyType_Slot parts[] = {{Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                {Py_tp_getset, properties},
                                {Py_tp_methods, methods},
                                {}};
  static PyType_Spec spec = {
      "keyrail._C.TensorBase", sizeof(TensorObject), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, parts};
  const nb::object type = owned(PyType_FromSpec(&spec));
  tensor_base = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("TensorBase") = type;
}

}  // namespace keyrail::python
