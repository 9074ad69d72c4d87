#pragma once

#include <keyrail/modes.h>

namespace keyrail::core {

extern const kr_modes_api modes_extension;

}  // namespace keyrail::core
