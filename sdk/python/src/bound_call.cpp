#include "bound_call.hpp"

#include <algorithm>

#include "tensor_object.hpp"

namespace keyrail::python {
namespace {

// Handing the GIL over and back costs about as much as a small call, and far more when another
// thread takes it. Below this many elements even an outer product ends within a millisecond.
constexpr double elements_worth_releasing = 2048;

bool is_named(PyObject* keyword, const char* name) {
  return PyUnicode_CompareWithASCIIString(keyword, name) == 0;
}

bool has_double_precision(PyObject* object) {
  return is_tensor(object) && real_dtype(held_tensor(object).dtype()) == DType::float64;
}

// A call on another device may wait for any amount of earlier work.
double elements_in(const Tensor& tensor) {
  static uint16_t host = 0;
  if (tensor.raw()->device.backend != host) [[unlikely]] {
    if (!tensor.device().is_host()) {
      return elements_worth_releasing;
    }
    host = tensor.raw()->device.backend;
  }
  return static_cast<double>(tensor.numel());
}

// A rough count of the elements that a call touches because of this argument.
double elements_in_list(const kr_value& value) {
  double count = 0;
  if (value.kind == KR_KIND_TENSOR_LIST) {
    for (const Tensor& item : unbox<TensorList>(value)) {
      count += item ? elements_in(item) : 0;
    }
  } else if (value.kind == KR_KIND_INT_LIST) {
    count = 1;
    for (const int64_t size : unbox<IntList>(value)) {
      count *= static_cast<double>(std::max<int64_t>(size, 1));
    }
  }
  return count;
}

// An error from inside a composite also names the operator that was called.
[[noreturn]] void throw_error_of(const kr_operator& called) {
  const kr_error& error = *api().last_error();
  const std::string_view name = called.name;
  const bool is_same = std::string_view(error.op).starts_with(name.substr(0, name.find('.')));
  throw Error(static_cast<ErrorKind>(error.kind),
              is_same ? error.message : text(error.message, "\n  inside ", name), error.plugin,
              error.op);
}

}  // namespace

bool BoundCall::bind(const Arguments& arguments) {
  try {
    return place_and_read(arguments);
  } catch (const Error& error) {
    throw Error(error.kind(), error.message(), error.plugin(), signature_.op->name);
  }
}

bool BoundCall::place_and_read(const Arguments& arguments) {
  if (!place_positional(arguments.positional)) {
    return false;
  }
  for (size_t i = 0; i < arguments.keyword_names.size(); ++i) {
    if (!place_keyword(arguments.keyword_names[i], arguments.keyword_value(i))) {
      return false;
    }
  }
  for (size_t i = 0; i < signature_.op->argument_count; ++i) {
    if ((given_ >> i & 1U) != 0 && signature_.parameters[i].is_tensor() && is_tensor(objects_[i])) {
      values_[i].kind = KR_KIND_TENSOR;
      values_[i].as.tensor = held_tensor(objects_[i]).raw();
    } else if (!read(i)) {
      return false;
    }
  }
  return true;
}

bool BoundCall::place_positional(std::span<PyObject* const> positional) {
  const size_t places = signature_.positions.size();
  if (signature_.takes_varargs && positional.size() >= places) {
    PyObject* first = positional[places - 1];
    if (positional.size() > places || PyLong_Check(first)) {
      varargs_ = positional.subspan(places - 1);
      positional = positional.first(places);
    }
  }
  if (positional.size() > places) {
    return refuse(Misfit::too_many, positional.size());
  }
  for (size_t i = 0; i < positional.size(); ++i) {
    place(signature_.positions[i], positional[i]);
  }
  return true;
}

bool BoundCall::place_keyword(PyObject* name, PyObject* object) {
  if (style_ != Style::schema && is_named(name, "out")) {
    return object == Py_None || place_outputs(object);
  }
  // Keywords are nearly always interned, so identity is tried first.
  for (const bool by_identity : {true, false}) {
    for (size_t i = 0; i < signature_.parameters.size(); ++i) {
      for (PyObject* keyword : signature_.parameters[i].keywords) {
        if (by_identity ? keyword == name : PyUnicode_Compare(keyword, name) == 0) {
          return place(i, object);
        }
      }
    }
  }
  if (style_ != Style::schema && is_named(name, "requires_grad")) {
    nb::module_::import_("keyrail._autograd").attr("refuse_gradients")(nb::handle(object));
    return true;
  }
  if (signature_.is_factory && is_named(name, "names")) {
    names_ = object;
    return true;
  }
  unknown_keyword_ = name;
  return refuse(Misfit::unknown_keyword);
}

bool BoundCall::place_outputs(PyObject* out) {
  const std::vector<uint32_t>& outputs = signature_.outputs;
  if (outputs.size() == 1) {
    return place(outputs[0], out);
  }
  if (outputs.empty() || !PyTuple_Check(out) ||
      static_cast<size_t>(PyTuple_GET_SIZE(out)) != outputs.size()) {
    return refuse(Misfit::out);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!place(outputs[i], PyTuple_GET_ITEM(out, i))) {
      return false;
    }
  }
  return true;
}

bool BoundCall::place(size_t index, PyObject* object) {
  if ((given_ >> index & 1U) != 0) {
    return refuse(Misfit::given_twice, index);
  }
  given_ |= uint64_t{1} << index;
  objects_[index] = object;
  return true;
}

bool BoundCall::read(size_t index) {
  const Parameter& parameter = signature_.parameters[index];
  kr_value& value = values_[index];
  // Where the default is an empty list, as for a pool's stride, PyTorch's functions say None.
  const kr_value& usual = parameter.argument->default_value;
  if ((given_ >> index & 1U) == 0 ||
      (objects_[index] == Py_None && usual.kind == KR_KIND_INT_LIST && usual.size == 0 &&
       !parameter.is(KR_ARGUMENT_OPTIONAL))) {
    objects_[index] = Py_None;
    value = usual;
    return parameter.is(KR_ARGUMENT_HAS_DEFAULT) || refuse(Misfit::missing, index);
  }
  PyObject* object = objects_[index];
  if (parameter.is_tensor() && object != Py_None) {
    // Arithmetic takes a number anywhere. Other operators never do for what they work on.
    const bool is_subject = index == 0 && (signature_.op->flags & KR_OP_TAKES_NUMBERS) == 0;
    if (parameter.is(KR_ARGUMENT_WRITTEN) || is_subject) {
      return refuse(Misfit::wrong_type, index);
    }
    for (size_t i = 0; i < signature_.parameters.size(); ++i) {
      if ((given_ >> i & 1U) != 0 && has_double_precision(objects_[i])) {
        reader_.widen_complex();
      }
    }
  }
  const bool is_spread = !varargs_.empty() && index == signature_.positions.back();
  return (is_spread ? reader_.read_items(parameter, varargs_, value)
                    : reader_.read(parameter, object, value)) ||
         refuse(Misfit::wrong_type, index);
}

bool BoundCall::refuse(Misfit why, size_t index) {
  misfit_ = why;
  misfit_index_ = index;
  return false;
}

std::string BoundCall::misfit() const {
  if (misfit_ == Misfit::too_many) {
    return text("takes at most ", signature_.positions.size(), " positional arguments, got ",
                misfit_index_);
  }
  if (misfit_ == Misfit::unknown_keyword) {
    return text("has no argument '", printable(text_of(unknown_keyword_)), "'");
  }
  if (misfit_ == Misfit::out) {
    const size_t count = signature_.outputs.size();
    return count == 0 ? "takes no 'out'" : text("'out' must be a tuple of ", count, " tensors");
  }
  const kr_argument& argument = *signature_.parameters[misfit_index_].argument;
  const std::string subject = text("argument '", argument.name, "' ");
  if (misfit_ == Misfit::wrong_type) {
    return text(subject, "must be ", argument.type, ", not this ",
                Py_TYPE(objects_[misfit_index_])->tp_name);
  }
  return subject + (misfit_ == Misfit::missing ? "is missing" : "is given twice");
}

bool BoundCall::may_take_long() const {
  double elements = 0;
  for (size_t i = 0; i < signature_.parameters.size(); ++i) {
    const kr_value& value = values_[i];
    if (value.kind == KR_KIND_TENSOR) {
      elements += elements_in(Tensor::borrow(value.as.tensor));
    } else if (value.kind > KR_KIND_STRING) {
      elements += elements_in_list(value);
    } else if (value.kind == KR_KIND_INT && signature_.parameters[i].type == Type::integer &&
               value.as.integer != INT64_MAX) {
      // Such as a number of classes or of samples, but not the open end of a slice.
      elements += static_cast<double>(std::max<int64_t>(value.as.integer, 0));
    }
  }
  // A factory's size may follow from any of its arguments, as in arange(0, 1, 1e-9).
  const bool is_unknown =
      signature_.parameters.empty() || signature_.parameters[0].type == Type::scalar;
  return is_unknown || elements >= elements_worth_releasing;
}

nb::object BoundCall::run(PyObject* function, const Arguments& arguments) {
  const kr_operator* op = signature_.op;
  Results results(op->result_count);
  NativeCall native(arguments);
  native.written = {function, op, values_};
  native.run(has_modes() || may_take_long(), [&] {
    if (api().call(op, values_, op->argument_count, results.data()) == KR_FAILED) [[unlikely]] {
      throw_error_of(*op);
    }
  });
  nb::object result = results_object(results);
  if (names_ != Py_None) [[unlikely]] {
    nb::module_::import_("keyrail._names").attr("name_new_tensor")(result, nb::handle(names_));
  }
  return result;
}

nb::object BoundCall::results_object(Results& results) const {
  if (results.size() <= 1) {
    return results.size() == 1 ? result_object(*results.data()) : nb::none();
  }
  nb::object tuple = owned(PyTuple_New(static_cast<Py_ssize_t>(results.size())));
  for (size_t i = 0; i < results.size(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, result_object(results.data()[i]).release().ptr());
  }
  return signature_.result_class != nullptr
             ? nb::handle(signature_.result_class).attr("_make")(tuple)
             : tuple;
}

nb::object BoundCall::result_object(kr_value& slot) const {
  if (slot.kind != KR_KIND_TENSOR) {
    const nb::object object = object_of(slot);
    const bool as_tuple = slot.kind == KR_KIND_TENSOR_LIST && style_ != Style::schema;
    return as_tuple ? owned(PyList_AsTuple(object.ptr())) : object;
  }
  // An argument that comes back is the same object: `x.add_(1) is x`.
  for (size_t i = 0; i < signature_.parameters.size(); ++i) {
    if (values_[i].kind == KR_KIND_TENSOR && values_[i].as.tensor == slot.as.tensor &&
        is_tensor(objects_[i])) {
      return nb::borrow(objects_[i]);
    }
  }
  slot.kind = KR_KIND_NONE;
  return tensor_object(Tensor::adopt(slot.as.tensor));
}

}  // namespace keyrail::python
