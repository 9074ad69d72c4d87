#pragma once

#include <keyrail/inspect.h>

namespace keyrail::core {

extern const kr_inspect_api inspect_extension;

}  // namespace keyrail::core
