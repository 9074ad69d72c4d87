#include "errors.hpp"

#include <cxxabi.h>

#include "native_call.hpp"

namespace keyrail::python {
namespace {

// The plugin that declares an operator goes without saying.
std::string message_of(const Error& error) {
  const bool is_obvious = error.plugin().empty() || error.op().starts_with(error.plugin() + "::");
  return is_obvious ? error.what() : text(error.what(), "\n  plugin: ", error.plugin());
}

}  // namespace

void set_python_error(const Error& error) noexcept {
  try {
    const nb::object kinds = nb::module_::import_("keyrail.errors").attr("_BY_KIND");
    const nb::object type =
        kinds.attr("get")(static_cast<kr_error_kind>(error.kind()), nb::handle(PyExc_RuntimeError));
    PyErr_SetObject(type.ptr(), string_object(message_of(error)).ptr());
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
  } catch (const abi::__forced_unwind&) {
    wait_for_exit();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (...) {
    PyErr_SetString(PyExc_RuntimeError, "a C++ exception of an unknown type");
  }
}

}  // namespace keyrail::python
