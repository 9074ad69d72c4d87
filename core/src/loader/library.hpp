#pragma once

#include <keyrail/keyrail.h>

#include <string>

namespace keyrail::core {

/// Tells the builds that have lain at a path apart.
struct Build {
  uint64_t file_system = 0;
  uint64_t file = 0;
  int64_t bytes = 0;
  int64_t written_ns = 0;

  bool operator==(const Build&) const = default;
};

/// All zeroes if there is no such file.
Build build_at(const std::string& path);

struct Library {
  kr_entry entry{};
  Build build;
};

/// Loads the file that is now at `path`, for good, if this core can run it.
Library open_library(const std::string& path);

}  // namespace keyrail::core
