#pragma once

#include <keyrail/keyrail.h>

#include <string>

namespace keyrail::core {

/// Loads a plugin's library, for good, and gives its entry if this core can run it.
kr_entry open_library(const std::string& path);

}  // namespace keyrail::core
