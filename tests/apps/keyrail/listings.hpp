// For tests of the inspector.
#pragma once

#include "command.hpp"

#include <nlohmann/json.hpp>

using nlohmann::json;

inline json entry_named(const json& listing, const std::string& name, const char* key = "name") {
  for (const json& entry : listing) {
    if (entry.at(key) == name) {
      return entry;
    }
  }
  FAIL("no entry is named ", name, " in ", listing.dump());
  return {};
}

inline doctest::String text_at(const json& object, const char* key) {
  return object.at(key).get<std::string>().c_str();
}

/// Of a plugin whose library is NAME.so. By default it provides the device NAME.
inline json manifest_for(const std::string& name, const json& changes = json::object()) {
  json manifest = {{"manifest_version", 1},   {"name", name},
                   {"version", "1.0.0"},      {"abi", "1.0"},
                   {"library", name + ".so"}, {"provides", {{"devices", {name}}}}};
  manifest.update(changes);
  return manifest;
}

/// `library` lies under the build's tests/plugins. Gives the manifest's path.
inline std::string install(const ScratchFolder& folder, const std::string& name,
                           const std::string& library, const json& changes = json::object()) {
  std::filesystem::copy_file(KEYRAIL_TEST_PLUGINS "/" + library, folder / (name + ".so"));
  return folder.write(name + ".keyrail.json", manifest_for(name, changes).dump(1));
}

inline constexpr const char* misbehaving = "misbehaving/libmisbehaving.so";
