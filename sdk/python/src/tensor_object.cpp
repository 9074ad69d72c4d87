#include "tensor_object.hpp"

#include <keyrail/operator.hpp>

#include "bindings.hpp"
#include "errors.hpp"

namespace keyrail::python {

PyTypeObject* tensor_base = nullptr;

namespace {

nb::object instance_of(PyTypeObject* type, Tensor tensor) {
  nb::object object = owned(type->tp_alloc(type, 0));
  reinterpret_cast<TensorObject*>(object.ptr())->tensor = tensor.release();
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

nb::object address(const Tensor& tensor) {
  const bool has_address = tensor.raw()->storage != nullptr &&
                           (tensor.device().backend().flags & KR_BACKEND_POINTERS) != 0;
  return nb::int_(has_address ? reinterpret_cast<uintptr_t>(tensor.bytes()) : 0);
}

nb::object is_read_only(const Tensor& tensor) {
  const kr_storage* storage = tensor.raw()->storage;
  return nb::bool_(storage != nullptr && (storage->flags & KR_STORAGE_READ_ONLY) != 0);
}

template <nb::object (*read)(const Tensor&)>
PyObject* get(PyObject* self, void* /*closure*/) {
  return to_cpython([&] { return read(held_tensor(self)); });
}

template <nb::object (*read)(const Tensor&)>
PyObject* call(PyObject* self, PyObject* /*no_arguments*/) {
  return get<read>(self, nullptr);
}

// TensorBase.__new__(cls, source): another tensor over the elements of `source`.
PyObject* create(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  return to_cpython([&] {
    if (PyTuple_GET_SIZE(args) != 1) {
      fail(ErrorKind::type, "TensorBase takes one tensor");
    }
    static const Operator alias("aten::alias");
    return instance_of(type, alias.call(tensor_from(PyTuple_GET_ITEM(args, 0))));
  });
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  const Tensor released = Tensor::adopt(reinterpret_cast<TensorObject*>(self)->tensor);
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
  return tensor ? instance_of(classes.tensor, std::move(tensor)) : nb::none();
}

void bind_tensor(nb::module_& module) {
  static PyGetSetDef properties[] = {
      {"shape", get<shape>, nullptr, nullptr, nullptr},
      {"dtype", get<dtype>, nullptr, nullptr, nullptr},
      {"device", get<device>, nullptr, nullptr, nullptr},
      {"ndim", get<ndim>, nullptr, nullptr, nullptr},
      {"is_cpu", get<is_cpu>, nullptr, nullptr, nullptr},
      {"_strides", get<strides>, nullptr, nullptr, nullptr},
      {"_is_row_major", get<is_row_major>, nullptr, nullptr, nullptr},
      {"_is_read_only", get<is_read_only>, nullptr, nullptr, nullptr},
      {}};
  static PyMethodDef methods[] = {{"dim", call<ndim>, METH_NOARGS, nullptr},
                                  {"numel", call<numel>, METH_NOARGS, nullptr},
                                  {"storage_offset", call<offset>, METH_NOARGS, nullptr},
                                  {"data_ptr", call<address>, METH_NOARGS, nullptr},
                                  {}};
  static PyType_Slot parts[] = {{Py_tp_new, reinterpret_cast<void*>(create)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                {Py_tp_getset, properties},
                                {Py_tp_methods, methods},
                                {}};
  static PyType_Spec spec = {"keyrail._C.TensorBase", sizeof(TensorObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, parts};
  const nb::object type = owned(PyType_FromSpec(&spec));
  tensor_base = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("TensorBase") = type;
}

}  // namespace keyrail::python
