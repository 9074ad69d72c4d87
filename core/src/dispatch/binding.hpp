#pragma once

#include <keyrail/bind.h>

namespace keyrail::core {

extern const kr_bind_api bind_extension;

}  // namespace keyrail::core
