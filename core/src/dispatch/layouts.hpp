#pragma once

#include <keyrail/keyrail.h>

namespace keyrail::core {

/// An adapter for any operator: calls again, with every argument that is in a backend's own layout
/// made strided.
extern const kr_closure unpack_arguments;

}  // namespace keyrail::core
