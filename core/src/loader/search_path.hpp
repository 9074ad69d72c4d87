// Where plugins are sought, and what the environment may say about it. All under the registry's
// lock.
#pragma once

#include <string>
#include <vector>

namespace keyrail::core {

/// See kr_api.setting. Needs no lock.
const char* setting_if_any(const char* name) noexcept;
/// The same, with an empty string for NULL.
std::string setting(const char* name);
void ignore_environment();

void add_search_folder(const std::string& path);
/// In order, each once, whether or not it exists.
std::vector<std::string> search_folders();

struct FolderListing {
  /// Sorted.
  std::vector<std::string> manifests;
  /// Why the folder could not be read. One that does not exist is simply empty.
  std::string fault;
};

FolderListing list_manifests(const std::string& folder);

/// The same for every path to one file.
std::string identity_of(const std::string& path);

}  // namespace keyrail::core
