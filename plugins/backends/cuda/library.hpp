// Opens NVIDIA's libraries on first use. They take hundreds of megabytes, and many models need only
// one of them.
#pragma once

#include <keyrail/error.hpp>

#include <string>

namespace keyrail::cuda {

class Library {
 public:
  /// Looks where the system's loader does, and then in the toolkit that the plugin was built with.
  /// It stays open. Fails as unavailable.
  explicit Library(const std::string& file);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
};

/// A pointer to the library's `function`, of the type that its header declares.
#define KEYRAIL_FIND(library, function) (library).find<decltype(function)>(#function)

/// Whether KEYRAIL_CUDA_LIBRARIES is unset, or lists `name`.
bool is_allowed(std::string_view name);

/// Whether KEYRAIL_CUDA_TF32 is 1, which lets a library round float32 operands to 11 bits.
bool allows_tf32();

/// A new `Functions`, whose constructor opens its library; or null, with a warning, if that fails.
template <class Functions>
const Functions* open_library(std::string_view name) {
  try {
    return is_allowed(name) ? new Functions() : nullptr;
  } catch (const Error& error) {
    warn(error.message(), ". Slower kernels take its place");
    return nullptr;
  }
}

}  // namespace keyrail::cuda
