#include "classes.hpp"

#include <algorithm>

#include "tensor_object.hpp"

namespace keyrail::python {

Classes classes;

void adopt_classes(nb::handle tensor) {
  if (PyType_Check(tensor.ptr()) == 0 ||
      PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(tensor.ptr()), tensor_base) == 0) {
    throw nb::type_error("the tensor class must derive from TensorBase");
  }
  const nb::object module = nb::module_::import_("keyrail._types");
  const auto class_named = [&](const char* name) {
    return reinterpret_cast<PyTypeObject*>(nb::getattr(module, name).release().ptr());
  };
  classes.tensor = reinterpret_cast<PyTypeObject*>(tensor.inc_ref().ptr());
  classes.size = class_named("Size");
  classes.device = class_named("device");
  classes.dtype = class_named("dtype");
  classes.layout = class_named("layout");
  classes.memory_format = class_named("memory_format");
  const auto list_members = [&](const char* name, auto& by_number) {
    for (const nb::handle member : nb::getattr(module, name)) {
      by_number.at(nb::cast<size_t>(member.attr("_number"))) = member.inc_ref().ptr();
    }
  };
  list_members("DTYPES", classes.dtypes);
  list_members("LAYOUTS", classes.layouts);
  list_members("MEMORY_FORMATS", classes.memory_formats);
}

nb::object dtype_object(DType dtype) {
  PyObject* object = classes.dtypes.at(static_cast<size_t>(dtype));
  if (object == nullptr) {
    fail(ErrorKind::unsupported, "the package has no dtype numbered ", static_cast<int>(dtype));
  }
  return nb::borrow(object);
}

DType dtype_from(nb::handle object) {
  const auto* found = std::find(classes.dtypes.begin(), classes.dtypes.end(), object.ptr());
  if (found == classes.dtypes.end()) {
    fail(ErrorKind::type, "expected a keyrail.dtype, got ", Py_TYPE(object.ptr())->tp_name);
  }
  return static_cast<DType>(found - classes.dtypes.begin());
}

nb::object device_object(Device device) {
  return nb::handle(reinterpret_cast<PyObject*>(classes.device))(string_object(device.name()));
}

Device device_from(nb::handle object) {
  const nb::object name = owned(PyObject_Str(object.ptr()));
  const std::string_view text = text_of(name);
  if (text.find('\0') != std::string_view::npos) {
    fail(ErrorKind::value, "there is no device \"", printable(text), "\"");
  }
  return std::string(text);
}

std::string_view text_of(nb::handle string) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (bytes == nullptr) {
    throw nb::python_error();
  }
  return {bytes, static_cast<size_t>(size)};
}

nb::object string_object(std::string_view text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  return owned(PyUnicode_DecodeUTF8(text.data(), size, "backslashreplace"));
}

}  // namespace keyrail::python
