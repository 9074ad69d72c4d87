#include "loader/search_path.hpp"

#include <dirent.h>
#include <dlfcn.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "failure.hpp"
#include "loader/manifest.hpp"
#include "split.hpp"

namespace keyrail::core {
namespace {

namespace fs = std::filesystem;

struct Settings {
  Settings() {
    Dl_info core{};
    std::error_code error;
    if (dladdr(reinterpret_cast<void*>(&kr_get_api), &core) != 0) {
      core_file = fs::absolute(core.dli_fname, error);
    }
  }

  std::string core_file;
  std::vector<std::string> host_folders;
  std::atomic<bool> environment_ignored = false;
  std::atomic<bool> environment_read = false;
};

// Made as the library loads: a relative path to it would be lost once the program changes folder.
Settings& settings = *new Settings();

std::string user_folder() {
  // The XDG rules say to ignore a relative path.
  if (const std::string data = setting("XDG_DATA_HOME"); data.starts_with('/')) {
    return data + "/keyrail/plugins";
  }
  const std::string home = setting("HOME");
  return home.starts_with('/') ? home + "/.local/share/keyrail/plugins" : "";
}

// Hidden files are editors' and file systems' leftovers, such as "._cpu.keyrail.json".
int is_manifest(const dirent* entry) {
  const std::string_view name = entry->d_name;
  return name.ends_with(manifest_suffix) && !name.starts_with('.') ? 1 : 0;
}

}  // namespace

const char* setting_if_any(const char* name) noexcept {
  settings.environment_read = true;
  const char* value = settings.environment_ignored ? nullptr : secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

std::string setting(const char* name) {
  const char* value = setting_if_any(name);
  return value != nullptr ? value : "";
}

void ignore_environment() {
  if (settings.environment_read && !settings.environment_ignored) {
    raise(KR_ERROR_VALUE, "the environment was already read; ignore it before any other call");
  }
  settings.environment_ignored = true;
}

void add_search_folder(const std::string& path) {
  if (path.empty()) {
    raise(KR_ERROR_VALUE, "the path of a plugin folder is empty");
  }
  settings.host_folders.push_back(fs::absolute(path));
}

std::vector<std::string> search_folders() {
  std::vector<std::string> wanted = settings.host_folders;
  for (const std::string& folder : split(setting("KEYRAIL_PLUGIN_PATH"), ':')) {
    std::error_code error;
    wanted.push_back(fs::absolute(folder, error));
  }
  wanted.push_back(user_folder());
  if (!settings.core_file.empty()) {
    wanted.push_back(fs::path(identity_of(settings.core_file)).parent_path() / "keyrail");
  }
  wanted.emplace_back("/usr/local/lib/keyrail");
  wanted.emplace_back("/usr/lib/keyrail");

  std::vector<std::string> folders;
  for (const std::string& folder : wanted) {
    if (!folder.empty() && !contains(folders, folder)) {
      folders.push_back(folder);
    }
  }
  return folders;
}

FolderListing list_manifests(const std::string& folder) {
  FolderListing listing;
  // Every program comes here for every folder, and std::filesystem takes four times as long.
  dirent** entries = nullptr;
  const int count = scandir(folder.c_str(), &entries, is_manifest, nullptr);
  if (count < 0 && errno != ENOENT) {
    listing.fault = std::generic_category().message(errno);
  }
  for (int i = 0; i < count; ++i) {
    listing.manifests.push_back(folder + (folder.ends_with('/') ? "" : "/") + entries[i]->d_name);
    std::free(entries[i]);
  }
  std::free(entries);
  std::sort(listing.manifests.begin(), listing.manifests.end());
  return listing;
}

std::string identity_of(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

}  // namespace keyrail::core
