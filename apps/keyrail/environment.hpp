// The KEYRAIL_ variables, read as the core reads them.
#pragma once

#include <string>
#include <vector>

namespace keyrail::cli {

/// Trimmed, less the empty ones.
std::vector<std::string> items_in(const char* variable, char separator);

/// The names in KEYRAIL_MODES, without their options.
std::vector<std::string> modes_in_environment();

}  // namespace keyrail::cli
