#include "native_call.hpp"

#include <unistd.h>

#include <cstdio>

#include "tensor_object.hpp"

namespace keyrail::python {

void wait_for_exit() noexcept {
  while (true) {
    pause();
  }
}

void resume(PyThreadState* paused) noexcept {
  try {
    PyEval_RestoreThread(paused);
  } catch (...) {
    wait_for_exit();
  }
}

Locked::Locked() {
  try {
    state_ = PyGILState_Ensure();
  } catch (...) {
    wait_for_exit();
  }
}

void release_object(void* object) noexcept {
  if (Py_IsInitialized() != 0) {
    const Locked locked;
    Py_DECREF(static_cast<PyObject*>(object));
  }
}

// Warnings wait for the end of the call, since whoever warns may hold a lock.
void NativeCall::take_over_warnings() {
  const auto handler = [](void* /*user*/, const char* message) {
    if (current != nullptr) {
      guarded([&] { current->warnings_.emplace_back(message); });
    } else {
      guarded([&] { std::fprintf(stderr, "keyrail: warning: %s\n", printable(message).c_str()); });
    }
  };
  api().set_warning_handler(handler, nullptr);
}

void NativeCall::issue_warnings() {
  for (const std::string& message : std::exchange(warnings_, {})) {
    if (PyErr_WarnFormat(PyExc_UserWarning, 1, "%U", string_object(message).ptr()) != 0) {
      throw nb::python_error();
    }
  }
}

// A plugin may have caught the handler's error and failed with another.
void NativeCall::raise_own_exception_for(const Error& error) {
  const nb::object exception = std::move(exception_);
  issue_warnings();
  if (exception && error.message().find(exception_message_) != std::string::npos) {
    PyErr_Restore(Py_NewRef(exception.type().ptr()), exception.inc_ref().ptr(),
                  PyException_GetTraceback(exception.ptr()));
    throw nb::python_error();
  }
}

PyObject* NativeCall::object_holding(const kr_tensor* tensor) const {
  PyObject* found = nullptr;
  for_each_leaf(arguments_.all(), [&](PyObject* object) {
    found = is_tensor(object) && held_tensor(object).raw() == tensor ? object : found;
  });
  return found == nullptr && outer_ != nullptr ? outer_->object_holding(tensor) : found;
}

}  // namespace keyrail::python
