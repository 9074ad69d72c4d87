#include "errors.hpp"

namespace keyrail::python {

void set_python_error(const Error& error) noexcept {
  try {
    const nb::object kinds = nb::module_::import_("keyrail.errors").attr("_BY_KIND");
    const nb::object type =
        kinds.attr("get")(static_cast<kr_error_kind>(error.kind()), nb::handle(PyExc_RuntimeError));
    PyErr_SetObject(type.ptr(), string_object(error.what()).ptr());
  } catch (...) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void set_current_python_error() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_python_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (...) {
    PyErr_SetString(PyExc_RuntimeError, "a C++ exception of an unknown type");
  }
}

}  // namespace keyrail::python
