// A tensor's elements to and from Python numbers, bytes and text.
#include <keyrail/operator.hpp>
#include <keyrail/print.hpp>
#include <keyrail/scope.hpp>

#include <cstring>

#include "bindings.hpp"
#include "native_call.hpp"
#include "tensor_object.hpp"
#include "values.hpp"

namespace keyrail::python {
namespace {

using Complex = std::array<double, 2>;

// The dtype of the Python numbers that stand for elements of `dtype`.
DType widest(DType dtype) {
  if (is_complex(dtype)) {
    return DType::complex128;
  }
  if (is_floating(dtype)) {
    return DType::float64;
  }
  return dtype == DType::boolean ? dtype : DType::int64;
}

// The calls that read or store elements are not the user's, so no mode or override sees them.
template <class Body>
void unseen(const Tensor& tensor, Body body) {
  constexpr int64_t many = 2048;
  const ExcludeKeys off(KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE | KR_KEY_DISPATCH_MODE);
  NativeCall().run(tensor.numel() >= many || !tensor.device().is_host(), body);
}

Tensor readable(const Tensor& tensor, DType dtype) {
  Tensor source = tensor;
  unseen(tensor, [&] {
    if (!source.storage() || source.layout() != KR_LAYOUT_STRIDED) {
      source = Operator("aten::clone").call(source);
    }
    if (!source.storage() || source.numel() != tensor.numel()) {
      fail(ErrorKind::type, "this wrapper does not give its elements: a clone of it has none");
    }
    source = source.to(Device()).to(dtype).contiguous();
  });
  return source;
}

template <class T>
T& element(const Tensor& tensor, int64_t i) {
  return reinterpret_cast<T*>(tensor.bytes())[i];
}

PyObject* number_at(const Tensor& wide, int64_t i) {
  switch (wide.dtype()) {
    case DType::boolean:
      return PyBool_FromLong(element<uint8_t>(wide, i));
    case DType::int64:
      return PyLong_FromLongLong(element<int64_t>(wide, i));
    case DType::float64:
      return PyFloat_FromDouble(element<double>(wide, i));
    default:
      return PyComplex_FromDoubles(element<Complex>(wide, i)[0], element<Complex>(wide, i)[1]);
  }
}

void store_number(const Tensor& wide, int64_t i, PyObject* number) {
  if (wide.dtype() == DType::boolean) {
    element<bool>(wide, i) = PyObject_IsTrue(number) > 0;
  } else if (wide.dtype() == DType::int64) {
    element<int64_t>(wide, i) = PyLong_AsLongLong(owned(PyNumber_Long(number)).ptr());
  } else if (wide.dtype() == DType::float64) {
    element<double>(wide, i) = PyFloat_AsDouble(number);
  } else {
    const Py_complex parts = PyComplex_AsCComplex(number);
    element<Complex>(wide, i) = {parts.real, parts.imag};
  }
  if (PyErr_Occurred() != nullptr) {
    throw nb::python_error();
  }
}

nb::object to_numbers(nb::handle object) {
  const Tensor& tensor = tensor_from(object);
  const Tensor wide = readable(tensor, widest(tensor.dtype()));
  nb::list numbers;
  for (int64_t i = 0; i < wide.numel(); ++i) {
    numbers.append(owned(number_at(wide, i)));
  }
  return numbers;
}

nb::object from_numbers(const nb::tuple& numbers, nb::handle dtype, const nb::tuple& sizes) {
  const DType wanted = dtype_from(dtype);
  const Tensor wide = Tensor::empty(integers_from(sizes), widest(wanted));
  if (static_cast<size_t>(wide.numel()) != numbers.size()) {
    fail(ErrorKind::value, numbers.size(), " numbers do not make a ", wide);
  }
  for (int64_t i = 0; i < wide.numel(); ++i) {
    store_number(wide, i, PyTuple_GET_ITEM(numbers.ptr(), i));
  }
  return tensor_object(readable(wide, wanted));
}

nb::bytes to_bytes(nb::handle object) {
  const Tensor& tensor = tensor_from(object);
  const Tensor flat = readable(tensor, tensor.dtype());
  return flat.numel() > 0 ? nb::bytes(flat.bytes(), flat.nbytes()) : nb::bytes("");
}

nb::object from_bytes(const nb::bytes& bytes, nb::handle dtype, const nb::tuple& sizes) {
  const Tensor flat = Tensor::empty(integers_from(sizes), dtype_from(dtype));
  if (flat.nbytes() != bytes.size()) {
    fail(ErrorKind::value, bytes.size(), " bytes do not make a ", flat);
  }
  if (flat.numel() > 0) {
    std::memcpy(flat.bytes(), bytes.data(), bytes.size());
  }
  return tensor_object(flat);
}

nb::object to_text(nb::handle tensor, uint32_t precision, uint64_t threshold, uint32_t edge_items,
                   uint32_t line_width, nb::handle scientific) {
  PrintOptions options{precision, threshold, edge_items, line_width, {}};
  if (!scientific.is_none()) {
    options.scientific = scientific.is(Py_True);
  }
  std::string printed;
  unseen(tensor_from(tensor), [&] { printed = to_string(held_tensor(tensor), options); });
  return string_object(printed);
}

}  // namespace

void bind_elements(nb::module_& module) {
  module.def("to_numbers", to_numbers);
  module.def("from_numbers", from_numbers);
  module.def("to_bytes", to_bytes);
  module.def("from_bytes", from_bytes);
  module.def("to_text", to_text, nb::arg("tensor"), nb::arg("precision"), nb::arg("threshold"),
             nb::arg("edgeitems"), nb::arg("linewidth"), nb::arg("sci_mode").none());
}

}  // namespace keyrail::python
