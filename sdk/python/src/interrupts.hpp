#pragma once

#include <keyrail/model.hpp>

namespace keyrail::python {

/// The same, with a `progress` that runs Python's signal handlers, so that Ctrl-C stops the work.
ModelOptions interruptible(ModelOptions options);

}  // namespace keyrail::python
