// Function: a Python callable for a set of overloads. Every operator call from Python is made here.
#include <Python.h>
#include <structmember.h>

#include "bindings.hpp"
#include "bound_call.hpp"
#include "errors.hpp"

namespace keyrail::python {
namespace {

struct FunctionObject {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* name;
  /// Gives the names of the overloads. It is asked on the first call.
  PyObject* find_overloads;
  Style style;
  /// Owned. NULL until then.
  std::vector<Signature>* signatures;
};

FunctionObject& function_of(PyObject* self) { return *reinterpret_cast<FunctionObject*>(self); }

const std::vector<Signature>& signatures_of(FunctionObject& function) {
  if (function.signatures == nullptr) [[unlikely]] {
    auto found = std::make_unique<std::vector<Signature>>();
    for (const nb::handle name : nb::handle(function.find_overloads)()) {
      found->emplace_back(Operator(std::string(text_of(name))), function.style);
    }
    // Python code ran, so another thread may have got here first.
    if (function.signatures == nullptr) {
      function.signatures = found.release();
    }
  }
  return *function.signatures;
}

[[noreturn]] void refuse(FunctionObject& function, const Arguments& arguments) {
  std::vector<std::string> given;
  for (PyObject* object : arguments.positional) {
    given.emplace_back(Py_TYPE(object)->tp_name);
  }
  for (size_t i = 0; i < arguments.keyword_names.size(); ++i) {
    given.push_back(text(printable(text_of(arguments.keyword_names[i])), "=",
                         Py_TYPE(arguments.keyword_value(i))->tp_name));
  }
  std::string message = text(text_of(function.name), "() cannot be called with (", given, ")");
  for (const Signature& signature : signatures_of(function)) {
    BoundCall call(signature, function.style, Fit::converted);
    if (!call.bind(arguments)) {
      message += text("\n  ", signature.op->schema, "\n    ", call.misfit());
    }
  }
  PyErr_SetObject(PyExc_TypeError, string_object(message).ptr());
  throw nb::python_error();
}

PyObject* call(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return to_cpython([&]() -> nb::object {
    FunctionObject& function = function_of(self);
    Arguments arguments{{args, static_cast<size_t>(PyVectorcall_NARGS(count))}, {}};
    if (keywords != nullptr) {
      arguments.keyword_names = {PySequence_Fast_ITEMS(keywords),
                                 static_cast<size_t>(PyTuple_GET_SIZE(keywords))};
    }
    for (const Fit fit : {Fit::exact, Fit::converted}) {
      for (const Signature& signature : signatures_of(function)) {
        BoundCall bound(signature, function.style, fit);
        if (bound.bind(arguments)) {
          return bound.run();
        }
      }
    }
    if (function.style == Style::symbol) {
      return nb::borrow(Py_NotImplemented);
    }
    refuse(function, arguments);
  });
}

Style style_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> names{"schema", "function", "method", "symbol"};
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) {
      return static_cast<Style>(i);
    }
  }
  fail(ErrorKind::value, "there is no style \"", printable(name), "\"");
}

// Function(name, style, find_overloads).
PyObject* create(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  return to_cpython([&] {
    PyObject* name = nullptr;
    const char* style = nullptr;
    PyObject* find_overloads = nullptr;
    if (PyArg_ParseTuple(args, "UsO", &name, &style, &find_overloads) == 0) {
      throw nb::python_error();
    }
    nb::object self = owned(type->tp_alloc(type, 0));
    FunctionObject& function = function_of(self.ptr());
    function.vectorcall = call;
    function.name = Py_NewRef(name);
    function.find_overloads = Py_NewRef(find_overloads);
    function.style = style_named(style);
    return self;
  });
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  const FunctionObject& function = function_of(self);
  Py_XDECREF(function.name);
  Py_XDECREF(function.find_overloads);
  delete function.signatures;
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* bind_to(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self)
                                                    : PyMethod_New(self, instance);
}

PyObject* represent(PyObject* self) {
  return PyUnicode_FromFormat("<keyrail function %U>", function_of(self).name);
}

PyObject* schemas(PyObject* self, void* /*closure*/) {
  return to_cpython([&] {
    std::string lines;
    for (const Signature& signature : signatures_of(function_of(self))) {
      lines += text(lines.empty() ? "" : "\n", signature.op->schema);
    }
    return string_object(lines);
  });
}

// Only a method binds: a function stays one when a class keeps it, as `act = keyrail.relu` does.
nb::object make_type(const char* name, bool binds) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(FunctionObject, vectorcall), READONLY, nullptr},
      {"__name__", T_OBJECT, offsetof(FunctionObject, name), READONLY, nullptr},
      {}};
  static PyGetSetDef properties[] = {{"__doc__", schemas, nullptr, nullptr, nullptr}, {}};
  PyType_Slot parts[] = {
      {Py_tp_new, reinterpret_cast<void*>(create)},
      {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
      {Py_tp_repr, reinterpret_cast<void*>(represent)},
      {Py_tp_members, members},
      {Py_tp_getset, properties},
      binds ? PyType_Slot{Py_tp_descr_get, reinterpret_cast<void*>(bind_to)} : PyType_Slot{},
      {}};
  const auto flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                     (binds ? Py_TPFLAGS_METHOD_DESCRIPTOR : 0);
  PyType_Spec spec = {name, sizeof(FunctionObject), 0, static_cast<unsigned>(flags), parts};
  return owned(PyType_FromSpec(&spec));
}

}  // namespace

void bind_function(nb::module_& module) {
  module.attr("Function") = make_type("keyrail._C.Function", false);
  module.attr("Method") = make_type("keyrail._C.Method", true);
}

}  // namespace keyrail::python
