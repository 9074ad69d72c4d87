// What a shared object offers and needs, found without running any of its code.
#pragma once

#include <string>
#include <vector>

namespace keyrail::cli {

/// Sorted. Empty for a file that is no whole 64-bit ELF file.
std::vector<std::string> exported_symbols(const std::string& path);

struct Linkage {
  struct Library {
    std::string name;
    /// Empty if it is not found.
    std::string path;
  };

  /// Those that it needs through others too.
  std::vector<Library> libraries;
  std::vector<std::string> unresolved_symbols;

  std::vector<std::string> missing_libraries() const;
};

/// Asks the dynamic linker, in a child process. Empty for a file that it cannot map.
Linkage linkage_of(const std::string& path, double seconds);

}  // namespace keyrail::cli
