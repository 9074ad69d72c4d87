// Function: a Python callable for a set of overloads. Every operator call from Python is made here.
#include <Python.h>
#include <structmember.h>
#include <keyrail/mode.hpp>
#include <keyrail/subclass.hpp>

#include "bindings.hpp"
#include "bound_call.hpp"
#include "errors.hpp"
#include "overrides.hpp"

namespace keyrail::python {
namespace {

struct FunctionObject {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* name;
  /// Gives the overloads, by name or in capsules. It is asked on the first call.
  PyObject* find_overloads;
  /// What handlers are shown in its place, as `Tensor.add` is for `+`. May be NULL.
  PyObject* shown_as;
  PyObject* attributes;
  Style style;
  /// Owned. NULL until then.
  std::vector<Signature>* signatures;
};

FunctionObject& function_of(PyObject* self) { return *reinterpret_cast<FunctionObject*>(self); }

const std::vector<Signature>& signatures_of(FunctionObject& function) {
  if (function.signatures == nullptr) [[unlikely]] {
    auto found = std::make_unique<std::vector<Signature>>();
    for (const nb::handle one : nb::handle(function.find_overloads)()) {
      found->emplace_back(
          nb::isinstance<nb::capsule>(one)
              ? Operator(static_cast<kr_operator*>(nb::borrow<nb::capsule>(one).data()))
              : Operator(std::string(text_of(one))),
          function.style);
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

Arguments arguments_of(PyObject* const* args, size_t count, PyObject* keywords) {
  return {{args, count}, keywords != nullptr ? items_of(keywords) : std::span<PyObject* const>()};
}

// Gives what `use` makes of the overload that the arguments fit, or nothing if there is none.
template <class Use>
[[gnu::always_inline]] inline nb::object with_overload(FunctionObject& function,
                                                       const Arguments& arguments, Use use) {
  for (const Fit fit : {Fit::exact, Fit::converted}) {
    for (const Signature& signature : signatures_of(function)) {
      BoundCall bound(signature, function.style, fit);
      if (bound.bind(arguments)) {
        return use(bound, signature);
      }
    }
  }
  return {};
}

bool takes(FunctionObject& function, const Arguments& arguments) {
  return with_overload(function, arguments, [](auto&...) { return nb::none(); }).is_valid();
}

PyObject* call(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return to_cpython([&]() -> nb::object {
    FunctionObject& function = function_of(self);
    PyObject* shown = function.shown_as != nullptr ? function.shown_as : self;
    const bool is_symbol = function.style == Style::symbol;
    const Arguments arguments = arguments_of(args, PyVectorcall_NARGS(count), keywords);
    const Interest interest = interest_in(arguments.all());
    // `x == None` is for Python to answer, whatever handlers there are.
    if (interest.takes_operator() &&
        (!is_symbol || interest.other_objects || takes(function, arguments))) [[unlikely]] {
      return interpose({shown, arguments}, interest);
    }
    nb::object result = with_overload(function, arguments, [&](BoundCall& bound, const Signature&) {
      return bound.run(shown, arguments);
    });
    if (!result && !is_symbol) {
      refuse(function, arguments);
    }
    return result ? std::move(result) : nb::borrow(Py_NotImplemented);
  });
}

// Only a handler can ask for a decomposition. This one does so for the first call of one operator.
class Decomposer : public Mode {
 public:
  Decomposer(const kr_operator* op, Level level, bool& lacks)
      : op_(op), level_(level), lacks_(lacks) {}

  Results handle(Call& call) override {
    if (call.op().raw() != op_) {
      return call.proceed();
    }
    op_ = nullptr;
    std::optional<Results> results = call.decompose();
    lacks_ = !results;
    if (!results) {
      fail(ErrorKind::unsupported, "there is no decomposition");
    }
    return std::move(*results);
  }
  Level level() const override { return level_; }
  bool thread_safe() const override { return true; }

 private:
  const kr_operator* op_;
  Level level_;
  bool& lacks_;
};

PyObject* decompose(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return to_cpython([&] {
    const Arguments arguments = arguments_of(args, count, keywords);
    const auto run = [&](BoundCall& bound, const Signature& signature) -> nb::object {
      bool lacks = false;
      const auto at = [&](Level level) {
        return ModeGuard("decompose", std::make_unique<Decomposer>(signature.op, level, lacks));
      };
      const ModeGuard function_level = at(Level::function);
      // Inside a dispatch mode's handler, function modes are off.
      std::unique_ptr<ModeGuard> dispatch_level;
      if (subclass_api().keys_meet_override(0) == 0) {
        dispatch_level.reset(new ModeGuard(at(Level::dispatch)));  // NOLINT: it cannot be moved
      }
      try {
        return bound.run(self, arguments);
      } catch (const Error&) {
        if (!lacks) {
          throw;
        }
        return nb::borrow(Py_NotImplemented);
      }
    };
    nb::object result = with_overload(function_of(self), arguments, run);
    if (!result) {
      refuse(function_of(self), arguments);
    }
    return result;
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

// Function(name, style, find_overloads[, shown_as]).
PyObject* create(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  return to_cpython([&] {
    PyObject* name = nullptr;
    const char* style = nullptr;
    PyObject* find_overloads = nullptr;
    PyObject* shown_as = nullptr;
    if (PyArg_ParseTuple(args, "UsO|O", &name, &style, &find_overloads, &shown_as) == 0) {
      throw nb::python_error();
    }
    nb::object self = owned(type->tp_alloc(type, 0));
    FunctionObject& function = function_of(self.ptr());
    function.vectorcall = call;
    function.name = Py_NewRef(name);
    function.find_overloads = Py_NewRef(find_overloads);
    function.shown_as = Py_XNewRef(shown_as);
    function.style = style_named(style);
    return self;
  });
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  const FunctionObject& function = function_of(self);
  Py_XDECREF(function.name);
  Py_XDECREF(function.find_overloads);
  Py_XDECREF(function.shown_as);
  Py_XDECREF(function.attributes);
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

PyObject* name_of(PyObject* self) { return Py_NewRef(function_of(self).name); }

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
      {"__dictoffset__", T_PYSSIZET, offsetof(FunctionObject, attributes), READONLY, nullptr},
      {}};
  static PyMethodDef methods[] = {
      {"decompose", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(decompose)),
       METH_FASTCALL | METH_KEYWORDS,
       "Runs the operator's decomposition. Gives NotImplemented if it has none."},
      {}};
  static PyGetSetDef properties[] = {{"__doc__", schemas, nullptr, nullptr, nullptr}, {}};
  PyType_Slot parts[] = {
      {Py_tp_new, reinterpret_cast<void*>(create)},
      {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
      {Py_tp_repr, reinterpret_cast<void*>(represent)},
      {Py_tp_str, reinterpret_cast<void*>(name_of)},
      {Py_tp_methods, methods},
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
