// The override protocol above the dispatcher: the default handler, and users' own functions.
#pragma once

#include <keyrail/subclass.h>

namespace keyrail::core {

extern const kr_subclass_api subclass_api;

}  // namespace keyrail::core
