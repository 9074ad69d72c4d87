// The override protocol for calls that are made in Python.
//
// Note [Who serves a call]
// A Python handler is shown the function and the objects as they were written, and may return
// anything, so such a call is served here, before its arguments become the ABI's values. The core
// still owns the stack of modes: to reach a Python mode, a stand-in operator is called. Any other
// call goes to the core as an operator, and meets Python handlers through handlers.hpp.
#pragma once

#include "native_call.hpp"

namespace keyrail::python {

/// Who wants to see a call.
struct Interest {
  /// Which kind the current function mode is.
  bool python_mode = false;
  bool plugin_mode = false;
  /// Among the arguments that override calls.
  bool python_tensors = false;
  bool plugin_tensors = false;
  bool other_objects = false;

  bool in_arguments() const { return python_tensors || plugin_tensors || other_objects; }
  /// Whether a function that is written in Python is served here, and not by its body.
  bool takes_function() const { return python_mode || python_tensors || other_objects; }
  /// The same for an operator. Only the core can order Python's handlers among those of plugins.
  bool takes_operator() const {
    return python_mode || other_objects || (python_tensors && !plugin_mode && !plugin_tensors);
  }
};

Interest interest_in(std::span<PyObject* const> objects);

/// What a handler is called with.
struct PythonCall {
  PythonCall(nb::handle function, const Arguments& arguments);
  PythonCall(nb::handle function, nb::object args, nb::object kwargs)
      : function(nb::borrow(function)), args(std::move(args)), kwargs(std::move(kwargs)) {}

  /// The first argument of each type that has a handler of that level, in the order to ask them.
  std::vector<nb::object> candidates(kr_level level) const;
  /// Calls the handler that `owner` has for that level.
  nb::object show(nb::handle owner, kr_level level, std::span<const nb::object> candidates) const;
  nb::object run() const { return owned(PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr())); }

  nb::object function;
  nb::object args;
  nb::object kwargs;
  /// What `handle_override` was told to look at, in place of all the arguments.
  nb::object relevant;
};

/// Serves a call that `interest` takes.
nb::object interpose(const PythonCall& call, Interest interest);
/// Serves a call that the function mode has declined.
nb::object serve_declined(const PythonCall& call, nb::handle mode);

}  // namespace keyrail::python
