// Installs plugins while a host runs.
#pragma once

#include <keyrail/discovery.hpp>
#include <keyrail/scope.hpp>

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

inline std::string library_of(const std::string& name) {
  for (const kr::PluginInfo& plugin : kr::plugins()) {
    if (plugin.name == name) {
      return plugin.library;
    }
  }
  return "";
}

/// A folder that is searched, and is empty when the host first reads it.
class Installation {
 public:
  Installation() {
    kr::add_search_folder(folder_.path());
    kr::plugins();
  }
  Installation(const Installation&) = delete;
  Installation& operator=(const Installation&) = delete;
  ~Installation() {
    for (const std::string& name : names_) {
      kr::api().unload_plugin(name.c_str());
    }
  }

  /// As an installer does it: the library is a new file, at the same path each time.
  void install(const std::string& name, const std::string& library, const std::string& rest) {
    std::filesystem::copy_file(library, folder_ / "next.so");
    std::filesystem::rename(folder_ / "next.so", path_of(name));
    folder_.write(name + ".keyrail.json",
                  kr::text(R"({"manifest_version": 1, "version": "1", "abi": "1.0", "name": ")",
                           name, R"(", "library": ")", name, ".so\", ", rest, "}"));
    names_.push_back(name);
  }

  void load(const std::string& name, const std::string& library, const std::string& rest) {
    install(name, library, rest);
    kr::load_plugin(name);
  }

  std::string path_of(const std::string& name) const { return folder_ / (name + ".so"); }

 private:
  kr::Scope quiet_{{.fallback = kr::Fallback::allow}};
  ScratchFolder folder_;
  std::vector<std::string> names_;
};
