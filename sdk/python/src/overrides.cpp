#include "overrides.hpp"

#include <keyrail/scope.hpp>
#include <keyrail/subclass.hpp>

#include <algorithm>
#include <map>

#include "bindings.hpp"
#include "errors.hpp"
#include "handlers.hpp"
#include "subclasses.hpp"
#include "tensor_object.hpp"

namespace keyrail::python {
namespace {

// The same as the core's.
constexpr int max_depth = 200;

std::array<PyObject*, 2> handler_names{};

bool has_handler(PyObject* object, kr_level level = KR_LEVEL_FUNCTION) {
  PyTypeObject* type = Py_TYPE(object);
  if (type == classes.tensor || type == &PyLong_Type || type == &PyFloat_Type) [[likely]] {
    return false;
  }
  const PyObject* handler = _PyType_Lookup(type, handler_names[level]);
  return handler != nullptr && handler != Py_None;
}

bool is_plugins(PyObject* object) {
  const uint32_t type = is_tensor(object) ? held_tensor(object).raw()->type : 0;
  return type != 0 && subclass_numbered(type).is_plugins;
}

bool overrides_are_on() {
  return (api().excluded_keys() & KR_KEY_OVERRIDE) == 0 &&
         subclass_api().keys_meet_override(KR_KEY_OVERRIDE) != 0;
}

std::string name_of(nb::handle function) {
  return std::string(text_of(nb::str(nb::getattr(function, "__name__", function))));
}

Interest interest_in(const PythonCall& call) {
  std::vector<PyObject*> objects;
  const std::vector<nb::object> candidates = call.candidates(KR_LEVEL_FUNCTION);
  std::transform(candidates.begin(), candidates.end(), std::back_inserter(objects),
                 [](nb::handle object) { return object.ptr(); });
  return python::interest_in(objects);
}

class Nesting {
 public:
  explicit Nesting(nb::handle function) {
    if (depth == max_depth) {
      PyErr_Format(PyExc_RecursionError, "%s: handlers nest more than %d deep",
                   name_of(function).c_str(), max_depth);
      throw nb::python_error();
    }
    ++depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth; }

 private:
  static constinit inline thread_local int depth = 0;
};

// A plugin's handler takes only operators, so here it counts as declining.
nb::object ask_arguments(const PythonCall& call) {
  const Nesting nesting(call.function);
  const std::vector<nb::object> candidates = call.candidates(KR_LEVEL_FUNCTION);
  std::vector<std::string> declined;
  for (const nb::object& candidate : candidates) {
    if (!is_plugins(candidate.ptr())) {
      nb::object result = call.show(candidate, KR_LEVEL_FUNCTION, candidates);
      if (!result.is(Py_NotImplemented)) {
        return result;
      }
    }
    declined.emplace_back(Py_TYPE(candidate.ptr())->tp_name);
  }
  fail(ErrorKind::type, name_of(call.function),
       ": no implementation takes these types: ", declined);
}

const kr_operator* stand_in_named(std::string name) {
  static auto* const made = new std::map<std::string, const kr_operator*>();
  const auto is_word = [](char c) { return c == '_' || (c > 0 && std::isalnum(c) != 0); };
  if (name.empty() || std::isdigit(name[0]) != 0 || !std::ranges::all_of(name, is_word)) {
    name = "function";
  }
  const kr_operator*& op = (*made)[name];
  if (op == nullptr) {
    const std::string schema = "python::" + name + "(Tensor[] arguments) -> Tensor?";
    check(subclass_api().define_function(schema.c_str(), stand_in_body(), &op));
  }
  return op;
}

// Has the core serve a Python function, by calling `op` on `tensors` in its place.
nb::object call_stand_in(const PythonCall& call, const kr_operator* op, TensorList tensors) {
  const kr_value argument = box(tensors);
  nb::object result = nb::none();
  Results slots(1);
  NativeCall native;
  native.written = {call.function.ptr(), op, &argument, &call, &result};
  native.run(true, [&] { check(api().call(op, &argument, 1, slots.data())); });
  // A plugin may have wrapped it.
  const Tensor& given = slots.tensor();
  return given && !(is_tensor(result) && held_tensor(result).is(given)) ? tensor_object(given)
                                                                        : result;
}

nb::object handle_override(nb::handle function, const nb::tuple& relevant, const nb::tuple& args,
                           const nb::dict& kwargs) {
  PythonCall call(function, args, kwargs);
  call.relevant = relevant;
  const Interest interest = interest_in(call);
  if (interest.python_mode || interest.other_objects ||
      (interest.python_tensors && !interest.plugin_mode)) {
    return interpose(call, interest);
  }
  if (!interest.plugin_mode && !interest.plugin_tensors) {
    fail(ErrorKind::type, name_of(function),
         ": no function mode is active, and no argument overrides the call");
  }
  std::vector<Tensor> tensors;
  for_each_leaf(items_of(relevant), [&](PyObject* object) {
    if (is_tensor(object)) {
      tensors.push_back(held_tensor(object));
    }
  });
  return call_stand_in(call, stand_in_named(name_of(function)), tensors);
}

// ---- Functions that are called at every turn, and so are bound by hand ----

PyObject* meets_override(bool has_candidate) {
  return PyBool_FromLong(subclass_api().keys_meet_override(has_candidate ? KR_KEY_OVERRIDE : 0));
}

PyObject* has_override_unary(PyObject* /*module*/, PyObject* object) {
  return meets_override(has_handler(object));
}

PyObject* has_override_variadic(PyObject* /*module*/, PyObject* const* objects, Py_ssize_t count) {
  return meets_override(
      std::any_of(objects, objects + count, [](PyObject* one) { return has_handler(one); }));
}

PyObject* has_override(PyObject* module, PyObject* sequence) {
  const nb::object items = nb::steal(PySequence_Fast(sequence, "has_override takes a sequence"));
  return items ? has_override_variadic(module, PySequence_Fast_ITEMS(items.ptr()),
                                       PySequence_Fast_GET_SIZE(items.ptr()))
               : nullptr;
}

PyObject* is_interposed(PyObject* /*module*/, PyObject* const* objects, Py_ssize_t count) {
  return to_cpython([&] {
    return nb::bool_(python::interest_in({objects, static_cast<size_t>(count)}).takes_function());
  });
}

}  // namespace

Interest interest_in(std::span<PyObject* const> objects) {
  Interest interest;
  for_each_leaf(objects, [&](PyObject* object) {
    if (Py_TYPE(object) == classes.tensor || PyLong_CheckExact(object)) [[likely]] {
      return;
    }
    if (is_plugins(object)) {
      interest.plugin_tensors |= (held_tensor(object).raw()->keys & KR_KEY_OVERRIDE) != 0;
    } else if (has_handler(object)) {
      (is_tensor(object) ? interest.python_tensors : interest.other_objects) = true;
    }
  });
  if (interest.in_arguments() && !overrides_are_on()) {
    interest = {};
  }
  if (subclass_api().keys_meet_override(0) != 0) [[unlikely]] {
    interest.python_mode = current_function_mode_is_pythons();
    interest.plugin_mode = !interest.python_mode;
  }
  return interest;
}

PythonCall::PythonCall(nb::handle function, const Arguments& arguments)
    : PythonCall(function, owned(PyTuple_New(std::ssize(arguments.positional))), nb::dict()) {
  for (size_t i = 0; i < arguments.positional.size(); ++i) {
    PyTuple_SET_ITEM(args.ptr(), i, Py_NewRef(arguments.positional[i]));
  }
  for (size_t i = 0; i < arguments.keyword_names.size(); ++i) {
    kwargs[nb::handle(arguments.keyword_names[i])] = nb::handle(arguments.keyword_value(i));
  }
}

std::vector<nb::object> PythonCall::candidates(kr_level level) const {
  std::vector<nb::object> order;
  const auto consider = [&](PyObject* object) {
    const auto is_same = [&](nb::handle listed) { return listed.type().is(Py_TYPE(object)); };
    const auto is_base = [&](nb::handle listed) {
      return PyObject_TypeCheck(object, Py_TYPE(listed.ptr())) != 0;
    };
    if (has_handler(object, level) && std::none_of(order.begin(), order.end(), is_same)) {
      order.insert(std::find_if(order.begin(), order.end(), is_base), nb::borrow(object));
    }
  };
  for_each_leaf(items_of(relevant ? relevant : args), consider);
  if (relevant || PyDict_GET_SIZE(kwargs.ptr()) == 0) {
    return order;
  }
  nb::object values = owned(PyDict_Values(kwargs.ptr()));
  int count = 0;
  for_each_leaf(items_of(values), [&](PyObject* one) { count += has_handler(one, level) ? 1 : 0; });
  if (count > 1) {
    values =
        nb::module_::import_("keyrail._overrides").attr("in_signature_order")(function, kwargs);
  }
  for_each_leaf(items_of(values), consider);
  return order;
}

nb::object PythonCall::show(nb::handle owner, kr_level level,
                            std::span<const nb::object> candidates) const {
  const nb::object types = owned(PyTuple_New(std::ssize(candidates)));
  for (size_t i = 0; i < candidates.size(); ++i) {
    PyTuple_SET_ITEM(types.ptr(), i, Py_NewRef(candidates[i].type().ptr()));
  }
  const std::array given{owner.ptr(), function.ptr(), types.ptr(), args.ptr(), kwargs.ptr()};
  return owned(
      PyObject_VectorcallMethod(handler_names[level], given.data(), given.size(), nullptr));
}

nb::object interpose(const PythonCall& call, Interest interest) {
  static const kr_operator* const stand_in = stand_in_named("function");
  return interest.python_mode ? call_stand_in(call, stand_in, {}) : ask_arguments(call);
}

nb::object serve_declined(const PythonCall& call, nb::handle mode) {
  const Interest interest = interest_in(call);
  if (!interest.in_arguments()) {
    fail(ErrorKind::type, name_of(call.function), ": the mode \"",
         name_of(PyType_Check(mode.ptr()) ? mode : mode.type()),
         "\" declined the call, and no argument overrides it");
  }
  if (!interest.plugin_tensors) {
    return ask_arguments(call);
  }
  const ExcludeKeys past_the_modes(KR_KEY_FUNCTION_MODE);
  return call.run();
}

void bind_overrides(nb::module_& module) {
  handler_names = {PyUnicode_InternFromString("__keyrail_function__"),
                   PyUnicode_InternFromString("__keyrail_dispatch__")};
  const auto fast = [](auto* function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(function));
  };
  static PyMethodDef functions[] = {
      {"has_override", has_override, METH_O,
       "Whether a call on these values would meet a function mode or an override."},
      {"has_override_unary", has_override_unary, METH_O, "has_override for one value."},
      {"has_override_variadic", fast(has_override_variadic), METH_FASTCALL,
       "has_override for values that are given one by one."},
      {"is_interposed", fast(is_interposed), METH_FASTCALL, nullptr},
      {}};
  if (PyModule_AddFunctions(module.ptr(), functions) != 0) {
    throw nb::python_error();
  }
  module.def("handle_override", handle_override);
  module.def("interpose", [](nb::handle function, const nb::tuple& args, const nb::dict& kwargs) {
    const PythonCall call(function, args, kwargs);
    return interpose(call, interest_in(call));
  });
  module.def("call_without_overrides",
             [](nb::handle function, const nb::tuple& args, const nb::dict& kwargs) {
               const ExcludeKeys off(KR_KEY_OVERRIDE);
               return PythonCall(function, args, kwargs).run();
             });
}

}  // namespace keyrail::python
