// JSON that people type: it remembers the line of each value, and has limits.
#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <stdexcept>
#include <string>

namespace keyrail::core {

/// Says what is wrong with a file, from "line N: " where there is a line to name.
struct FileFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct LocatedJson {
  nlohmann::json root;
  /// By place, written as "[provides][devices][0]". The root is "".
  std::map<std::string, size_t> lines;
};

/// Throws FileFault.
LocatedJson read_json(const std::string& path);

}  // namespace keyrail::core
