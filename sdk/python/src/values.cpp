#include "values.hpp"

#include <algorithm>
#include <complex>

#include "native_call.hpp"
#include "tensor_object.hpp"

namespace keyrail::python {
namespace {

constexpr int max_nesting = 32;

int64_t integer_of(PyObject* object) {
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow != 0) [[unlikely]] {
    fail(ErrorKind::value, "the integer ", text_of(nb::str(object)), " does not fit in 64 bits");
  }
  if (number == -1 && PyErr_Occurred() != nullptr) [[unlikely]] {
    throw nb::python_error();
  }
  return number;
}

// The Python number in a NumPy scalar, or the object itself.
nb::object unwrapped(PyObject* object) {
  const nb::handle given = object;
  if (std::string_view(Py_TYPE(object)->tp_name).starts_with("numpy.") &&
      nb::getattr(given, "ndim", nb::none()).is(nb::int_(0))) {
    return given.attr("item")();
  }
  return nb::borrow(given);
}

bool read_builtin_number(PyObject* object, kr_value& value) {
  if (PyBool_Check(object)) {
    value = box(object == Py_True);
  } else if (PyLong_Check(object)) {
    value = box(integer_of(object));
  } else if (PyFloat_Check(object)) {
    value = box(PyFloat_AS_DOUBLE(object));
  } else {
    return false;
  }
  return true;
}

bool read_number(PyObject* object, Fit fit, kr_value& value) {
  if (read_builtin_number(object, value)) {
    return true;
  }
  if (!is_tensor(object)) {
    return read_builtin_number(unwrapped(object).ptr(), value);
  }
  const Tensor& tensor = held_tensor(object);
  if (fit == Fit::exact || tensor.dim() != 0 || is_complex(tensor.dtype())) {
    return false;
  }
  without_gil([&] { value = box(tensor.item()); });
  return true;
}

// A member of an enumeration, which the ABI passes as its number.
bool read_member(PyTypeObject* enumeration, PyObject* object, Fit fit, kr_value& value) {
  if (Py_TYPE(object) == enumeration) {
    value = box(integer_of(nb::getattr(object, "_number").ptr()));
    return true;
  }
  return fit == Fit::converted && PyLong_CheckExact(object) && read_builtin_number(object, value);
}

bool read_dtype(PyObject* object, kr_value& value) {
  const auto* builtin = reinterpret_cast<PyTypeObject*>(object);
  if (Py_TYPE(object) == classes.dtype) {
    value = box(dtype_from(object));
  } else if (builtin == &PyBool_Type) {
    value = box(DType::boolean);
  } else if (builtin == &PyLong_Type) {
    value = box(DType::int64);
  } else if (builtin == &PyFloat_Type) {
    value = box(DType::float64);
  } else {
    return false;
  }
  return true;
}

template <class Real>
Tensor complex_tensor(PyObject* number, DType dtype) {
  Tensor made = Tensor::empty({}, dtype);
  new (made.bytes()) std::complex<Real>(static_cast<Real>(PyComplex_RealAsDouble(number)),
                                        static_cast<Real>(PyComplex_ImagAsDouble(number)));
  return made;
}

nb::object object_holding(const Tensor& tensor) {
  const NativeCall* call = NativeCall::innermost();
  PyObject* argument = call != nullptr ? call->object_holding(tensor.raw()) : nullptr;
  return argument != nullptr ? nb::borrow(argument) : tensor_object(tensor);
}

}  // namespace

bool ValueReader::read(const Parameter& parameter, PyObject* object, kr_value& value) {
  if (object == Py_None) {
    value = {};
    return parameter.is(KR_ARGUMENT_OPTIONAL) || parameter.type == Type::any;
  }
  if (!parameter.is_list) {
    return read_single(parameter.type, object, value) ||
           (parameter.takes_names && read_name(object, value));
  }
  if (is_sequence(object)) {
    return read_items(parameter, snapshot(object), value);
  }
  if (parameter.type != Type::integer) {
    return false;
  }
  // The core repeats an int for an int[N].
  return parameter.has_fixed_length && !PyUnicode_Check(object)
             ? read_single(Type::integer, object, value)
             : fit_ == Fit::converted && read_items(parameter, {&object, 1}, value);
}

bool ValueReader::read_items(const Parameter& parameter, std::span<PyObject* const> items,
                             kr_value& value) {
  const auto is_string = [](PyObject* item) { return PyUnicode_Check(item); };
  const bool has_names = parameter.takes_names && std::ranges::any_of(items, is_string);
  if (parameter.type == Type::integer && !parameter.items_may_be_none && !has_names) {
    int64_t* ints = room_for_ints(items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      if (!read_single(Type::integer, items[i], value)) {
        return false;
      }
      ints[i] = value.as.integer;
    }
    value = box(IntList(ints, items.size()));
    return true;
  }
  std::vector<kr_value>& list = lists_.emplace_front(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    PyObject* item = items[i];
    const bool fits = item == Py_None ? parameter.items_may_be_none
                                      : (parameter.type != Type::tensor || is_tensor(item)) &&
                                            (read_single(parameter.type, item, list[i]) ||
                                             (has_names && read_name(item, list[i])));
    if (!fits) {
      return false;
    }
  }
  value = list_of(list, parameter.type == Type::tensor ? KR_KIND_TENSOR : KR_KIND_NONE);
  return true;
}

// A list of tensors or of ints has a kind of its own.
kr_value ValueReader::list_of(const std::vector<kr_value>& items, kr_kind kind) {
  if (kind == KR_KIND_INT) {
    int64_t* ints = room_for_ints(items.size());
    std::ranges::transform(items, ints, [](const kr_value& item) { return item.as.integer; });
    return box(IntList(ints, items.size()));
  }
  if (kind != KR_KIND_TENSOR) {
    return box(List<kr_value>(items));
  }
  std::vector<kr_tensor*>& tensors = tensor_lists_.emplace_front();
  for (const kr_value& item : items) {
    tensors.push_back(item.kind == KR_KIND_TENSOR ? item.as.tensor : nullptr);
  }
  return {KR_KIND_TENSOR_LIST, detail::checked_size(items.size()), {.tensors = tensors.data()}};
}

bool ValueReader::read_name(PyObject* object, kr_value& value) {
  return fit_ == Fit::converted && read_single(Type::string, object, value);
}

bool ValueReader::read_single(Type type, PyObject* object, kr_value& value) {
  const bool converts = fit_ == Fit::converted;
  switch (type) {
    case Type::tensor:
      return read_tensor(object, value);
    case Type::integer:
      return read_number(object, fit_, value) &&
             (value.kind == KR_KIND_INT || (converts && value.kind == KR_KIND_BOOL));
    case Type::boolean:
      if (!read_number(object, fit_, value) || value.kind == KR_KIND_FLOAT ||
          (value.kind == KR_KIND_INT && !converts)) {
        return false;
      }
      value = box(value.as.integer != 0);
      return true;
    case Type::real:
    case Type::scalar:
      return read_number(object, fit_, value);
    case Type::dtype:
      return read_dtype(object, value);
    case Type::device:
      if (Py_TYPE(object) != classes.device && !PyUnicode_Check(object)) {
        return false;
      }
      value = box(device_from(object));
      return true;
    case Type::layout:
      return read_member(classes.layout, object, fit_, value);
    case Type::memory_format:
      return read_member(classes.memory_format, object, fit_, value);
    case Type::string:
      if (!PyUnicode_Check(object)) {
        return false;
      }
      value = box(text_of(object));
      return true;
    case Type::any:
      return read_any(object, value);
    case Type::only_none:
      break;
  }
  return false;
}

bool ValueReader::read_tensor(PyObject* object, kr_value& value) {
  if (is_tensor(object)) [[likely]] {
    value = box(held_tensor(object));
    return true;
  }
  if (fit_ == Fit::exact) {
    return false;
  }
  const nb::object number = unwrapped(object);
  if (!PyComplex_Check(number.ptr())) {
    return read_builtin_number(number.ptr(), value);
  }
  // No kind of value is complex.
  Tensor made = complex_dtype_ == DType::complex64
                    ? complex_tensor<float>(number.ptr(), complex_dtype_)
                    : complex_tensor<double>(number.ptr(), complex_dtype_);
  value = box(held_tensor(kept_.emplace_front(tensor_object(std::move(made)))));
  return true;
}

bool ValueReader::read_any(PyObject* object, kr_value& value, int depth) {
  if (object == Py_None) {
    value = {};
    return true;
  }
  if (!is_sequence(object)) {
    return is_tensor(object) ? read_tensor(object, value)
                             : read_single(Type::scalar, object, value) ||
                                   read_single(Type::string, object, value) ||
                                   read_single(Type::dtype, object, value) ||
                                   read_single(Type::device, object, value);
  }
  if (depth == max_nesting) {
    fail(ErrorKind::value, "an argument nests more than ", max_nesting, " lists deep");
  }
  const std::span<PyObject* const> items = snapshot(object);
  std::vector<kr_value>& list = lists_.emplace_front(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    if (!read_any(items[i], list[i], depth + 1)) {
      return false;
    }
  }
  const kr_kind first = list.empty() ? kr_kind{KR_KIND_NONE} : list.front().kind;
  const auto is_alike = [&](const kr_value& item) { return item.kind == first; };
  value = list_of(list, std::ranges::all_of(list, is_alike) ? first : kr_kind{KR_KIND_NONE});
  return true;
}

// Another thread may change a list during the call, so its items are held in a tuple.
std::span<PyObject* const> ValueReader::snapshot(PyObject* sequence) {
  if (PyList_Check(sequence)) {
    sequence = kept_.emplace_front(owned(PyList_AsTuple(sequence))).ptr();
  }
  return items_of(sequence);
}

int64_t* ValueReader::room_for_ints(size_t count) {
  if (count > std::size(ints_) - ints_used_) {
    return long_ints_.emplace_front(count).data();
  }
  return ints_ + std::exchange(ints_used_, ints_used_ + count);
}

nb::object object_of(const kr_value& value) {
  const auto list_of = [&](const auto* items) {
    nb::list list;
    for (uint32_t i = 0; i < value.size; ++i) {
      if constexpr (std::same_as<decltype(items), kr_tensor* const*>) {
        list.append(object_holding(Tensor::borrow(items[i])));
      } else {
        list.append(object_of(box(items[i])));
      }
    }
    return list;
  };
  switch (value.kind) {
    case KR_KIND_NONE:
      return nb::none();
    case KR_KIND_BOOL:
      return nb::bool_(value.as.integer != 0);
    case KR_KIND_INT:
      return nb::int_(value.as.integer);
    case KR_KIND_FLOAT:
      return nb::float_(value.as.real);
    case KR_KIND_DTYPE:
      return dtype_object(unbox<DType>(value));
    case KR_KIND_DEVICE:
      return device_object(value.as.device);
    case KR_KIND_TENSOR:
      return object_holding(unbox<Tensor>(value));
    case KR_KIND_STRING:
      return string_object(unbox<std::string_view>(value));
    case KR_KIND_INT_LIST:
      return list_of(value.as.ints);
    case KR_KIND_FLOAT_LIST:
      return list_of(value.as.reals);
    case KR_KIND_TENSOR_LIST:
      return list_of(value.as.tensors);
    case KR_KIND_LIST:
      return list_of(value.as.items);
    default:
      fail(ErrorKind::unsupported, "the package cannot read a value of kind ", value.kind);
  }
}

nb::object object_of(const Parameter& parameter, const kr_value& value) {
  std::span<PyObject* const> members;
  if (parameter.type == Type::layout) {
    members = classes.layouts;
  } else if (parameter.type == Type::memory_format) {
    members = classes.memory_formats;
  }
  const auto number = static_cast<size_t>(value.as.integer);
  return value.kind == KR_KIND_INT && number < members.size() ? nb::borrow(members[number])
                                                              : object_of(value);
}

std::vector<int64_t> integers_from(const nb::tuple& numbers) {
  std::vector<int64_t> integers;
  for (const nb::handle number : numbers) {
    integers.push_back(integer_of(number.ptr()));
  }
  return integers;
}

}  // namespace keyrail::python
