#include "library.hpp"

#include <keyrail/api.hpp>

#include <dlfcn.h>

namespace keyrail::cuda {

Library::Library(const std::string& file) : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ != nullptr) {
    return;
  }
  const std::string cause = dlerror();
  handle_ = dlopen(text(KEYRAIL_CUDA_LIBRARY_DIR, '/', file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    fail(ErrorKind::unavailable, cause, "; install it, or add its folder to LD_LIBRARY_PATH");
  }
}

void* Library::address_of(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) {
    fail(ErrorKind::unavailable, dlerror(), "; update that library");
  }
  return address;
}

bool is_allowed(std::string_view name) {
  const char* const list = api().setting("KEYRAIL_CUDA_LIBRARIES");
  return list == nullptr || text(',', list, ',').find(text(',', name, ',')) != std::string::npos;
}

bool allows_tf32() {
  static const bool is_on = [] {
    const char* const set = api().setting("KEYRAIL_CUDA_TF32");
    const std::string_view value = set != nullptr ? set : "";
    if (!value.empty() && value != "0" && value != "1") {
      fail(ErrorKind::value, "KEYRAIL_CUDA_TF32 must be 0 or 1, got \"", value, '"');
    }
    return value == "1";
  }();
  return is_on;
}

}  // namespace keyrail::cuda
