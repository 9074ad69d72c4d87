#include "loader/library.hpp"

#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>

#include <vector>

#include "failure.hpp"
#include "sized.hpp"

namespace keyrail::core {

kr_entry open_library(const std::string& path) {
  namespace dll = boost::dll;
  // Never closed: tensors, caches and running calls may point into it.
  static auto* const opened = new std::vector<dll::shared_library>();

  dll::fs::error_code error;
  dll::shared_library library(path, error, dll::load_mode::rtld_now | dll::load_mode::rtld_local);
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
  opened->push_back(std::move(library));
  return entry;
}

}  // namespace keyrail::core
