#pragma once

#include <string>

namespace keyrail::core {

/// Fails unless this is a whole shared object for this machine. The dynamic linker dies of a file
/// that is cut short, waits for ever on a pipe, and says that a foreign file does not exist.
void check_elf_file(const std::string& path);

}  // namespace keyrail::core
