// Which Python class stands for which of the runtime's tensor types.
#pragma once

#include "classes.hpp"

namespace keyrail::python {

struct Subclass {
  PyTypeObject* python = nullptr;
  /// Whether a plugin defines the type and handles its calls. Otherwise the class does.
  bool is_plugins = false;
};

/// For a type other than 0. A plugin's type that has no class yet is given one.
Subclass subclass_numbered(uint32_t type);

}  // namespace keyrail::python
