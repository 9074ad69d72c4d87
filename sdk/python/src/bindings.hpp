// The parts of the extension. keyrail/_C.pyi describes what each adds.
#pragma once

#include "classes.hpp"

namespace keyrail::python {

void bind_tensor(nb::module_& module);
void bind_function(nb::module_& module);
void bind_elements(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_subclasses(nb::module_& module);
void bind_overrides(nb::module_& module);
void bind_modes(nb::module_& module);
void bind_model(nb::module_& module);
void bind_plugins(nb::module_& module);
void bind_scripting(nb::module_& module);

}  // namespace keyrail::python
