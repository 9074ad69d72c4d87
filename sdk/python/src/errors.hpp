// C++ exceptions as Python's.
#pragma once

#include "classes.hpp"

namespace keyrail::python {

/// Sets the Python exception that stands for `error`.
void set_python_error(const Error& error) noexcept;
/// The same for whatever is being caught.
void set_current_python_error() noexcept;

/// For functions that CPython calls directly: runs `body`, which returns an nb::object.
template <class Body>
[[gnu::always_inline]] inline PyObject* to_cpython(Body&& body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    set_current_python_error();
    return nullptr;
  }
}

}  // namespace keyrail::python
