// JSON that people type: it can tell the line of each value, and has limits.
#pragma once

#include <nlohmann/json.hpp>

#include <stdexcept>
#include <string>

namespace keyrail::core {

/// Says what is wrong with a file, from "line N: " where there is a line to name.
struct FileFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct LocatedJson {
  std::string text;
  nlohmann::json root;

  /// A place is written as "[provides][devices][0]", and the root as "". It reads the text again.
  size_t line_of(const std::string& place) const;
};

/// Throws FileFault.
LocatedJson read_json(const std::string& path);

}  // namespace keyrail::core
