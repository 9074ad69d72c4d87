// The way from a C callback into Python.
#pragma once

#include <cxxabi.h>

#include "native_call.hpp"

namespace keyrail::python {

/// Makes it the thread's last error. The call that came from Python raises it again as itself.
inline kr_status report(const nb::python_error& error) {
  const nb::object detail = nb::steal(PyObject_Str(error.value().ptr()));
  const char* words = detail ? PyUnicode_AsUTF8(detail.ptr()) : nullptr;
  PyErr_Clear();
  std::string message =
      text(Py_TYPE(error.value().ptr())->tp_name, ": ", words != nullptr ? words : "");
  const kr_status status = api().fail(KR_ERROR_RUNTIME, message.c_str());
  if (NativeCall* native = NativeCall::innermost()) {
    native->keep(error.value(), std::move(message));
  }
  return status;
}

/// Runs `body`, which gives a status, with the GIL, and lets no exception out.
template <class Body>
kr_status in_python(Body body) noexcept {
  if (Py_IsInitialized() == 0) {
    return api().fail(KR_ERROR_UNAVAILABLE, "this needs Python, which has shut down");
  }
  const Locked locked;
  const Activity handling(/*is_work=*/false);
  return guarded([&] {
    try {
      return body();
    } catch (const nb::python_error& error) {
      return report(error);
    } catch (const abi::__forced_unwind&) {
      wait_for_exit();
    }
  });
}

}  // namespace keyrail::python
