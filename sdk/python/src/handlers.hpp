// Python's modes and subclasses as handlers that the core can call.
#pragma once

#include "classes.hpp"

namespace keyrail::python {

/// Calls `__keyrail_function__` or `__keyrail_dispatch__` of `owner`, while that lives. The
/// reference is weak because the owner holds the mode.
kr_mode_instance mode_instance(nb::handle owner, kr_level level, bool thread_safe);
bool current_function_mode_is_pythons();

/// The same for the argument whose class is `cls`, which must live as long as the process.
kr_closure type_handler(nb::handle cls, kr_level level);

/// For a stand-in operator: calls the function that it stands for.
kr_closure stand_in_body();

}  // namespace keyrail::python
