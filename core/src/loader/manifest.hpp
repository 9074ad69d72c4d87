// A NAME.keyrail.json file, read and checked against plugin-manifest.schema.json.
#pragma once

#include <keyrail/keyrail.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace keyrail::core {

inline constexpr std::string_view manifest_suffix = ".keyrail.json";

/// The keys under `provides`, by kr_provision.
inline constexpr std::array<const char*, KR_PROVIDES_KEYS + 1> provision_keys = {
    "devices", "kernels", "operators", "modes", "types", "keys"};

struct OptionSpec {
  std::string name;
  std::vector<std::string> choices;
  std::optional<std::string> default_value;
  std::string description = {};
};

struct Manifest {
  std::string path;
  /// Why it is invalid, if it is. The other members then hold what could still be read.
  std::string fault;

  std::string name;
  std::string version;
  std::string description;
  /// An absolute path.
  std::string library;
  std::string host_device;
  uint32_t abi_major = 0;
  uint32_t abi_minor = 0;
  int32_t priority = 0;
  std::array<std::vector<std::string>, provision_keys.size()> provides;
  std::vector<std::string> requirements;
  /// As "priorty" or "provides.kernel". A later Keyrail may know them, or they may be misspelt.
  std::vector<std::string> unknown_keys;
  /// By mode.
  std::map<std::string, std::vector<OptionSpec>> options;
};

Manifest read_manifest(const std::string& path);

}  // namespace keyrail::core
