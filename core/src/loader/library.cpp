#include "loader/library.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <boost/dll/shared_library.hpp>

#include <algorithm>
#include <map>
#include <vector>

#include "failure.hpp"
#include "loader/elf_check.hpp"
#include "sized.hpp"

namespace keyrail::core {
namespace {

// The dynamic linker answers a path that it has seen with the library that lay there then. So each
// later build is asked for with one more "./", which leaves $ORIGIN as it is.
std::string spelling_for(const std::string& path, const Build& build) {
  static auto* const seen = new std::map<std::string, std::vector<Build>>();
  std::vector<Build>& builds = (*seen)[path];
  auto place = std::ranges::find(builds, build);
  if (place == builds.end()) {
    place = builds.insert(place, build);
  }
  std::string spelling = path;
  for (auto earlier = builds.begin(); earlier != place; ++earlier) {
    spelling.insert(spelling.rfind('/') + 1, "./");
  }
  return spelling;
}

struct Opened {
  boost::dll::shared_library library;
  Build build;
};

}  // namespace

Build build_at(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) {
    return {};
  }
  return {facts.st_dev, facts.st_ino, facts.st_size,
          facts.st_mtim.tv_sec * 1'000'000'000 + facts.st_mtim.tv_nsec};
}

Library open_library(const std::string& path) {
  namespace dll = boost::dll;
  // Never closed: tensors, caches and running calls may point into it.
  static auto* const opened = new std::vector<Opened>();

  const Build build = build_at(path);
  for (const Opened& other : *opened) {
    if (other.build.file_system == build.file_system && other.build.file == build.file &&
        other.build != build) {
      raise(KR_ERROR_UNAVAILABLE, path, " was written over while it was loaded; ",
            "copy a new build under another name, and then rename it");
    }
  }
  check_elf_file(path);
  dll::fs::error_code error;
  dll::shared_library library(spelling_for(path, build), error,
                              dll::load_mode::rtld_now | dll::load_mode::rtld_local);
  if (error) {
    const char* cause = dlerror();
    raise(KR_ERROR_UNAVAILABLE, cause != nullptr ? cause : join(path, " cannot be loaded"));
  }
  if (!library.has("kr_plugin_entry")) {
    raise(KR_ERROR_UNAVAILABLE, path, " is no plugin: it does not export kr_plugin_entry");
  }
  const kr_entry entry = read_sized(library.get<const kr_entry>("kr_plugin_entry"));
  if (entry.abi_major != KR_ABI_MAJOR) {
    raise(KR_ERROR_UNAVAILABLE, path, " was built for ABI ", entry.abi_major, ".", entry.abi_minor,
          ", and this Keyrail has ABI ", KR_ABI_MAJOR, ".", KR_ABI_MINOR);
  }
  required(entry.start, "the plugin's start function");
  if (entry.dtypes == 0 || entry.kinds == 0) {
    raise(KR_ERROR_UNAVAILABLE, path,
          " does not say which dtypes and kinds it knows: define its entry with KR_PLUGIN_ENTRY");
  }
  opened->push_back({std::move(library), build});
  return {entry, build};
}

}  // namespace keyrail::core
