#pragma once

#include <keyrail/compile.h>

namespace tiles {

/// Takes each linear layer of floats, with a `relu` that follows it.
extern const kr_compiler compiler;

}  // namespace tiles
