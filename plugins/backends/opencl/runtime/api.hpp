// OpenCL's C API, with errors that are thrown and handles that are owned.
#pragma once

#include <CL/cl.h>
#include <keyrail/error.hpp>

#include <memory>

namespace keyrail::opencl {

/// Fails unless `status`, which that function of the API returned, is CL_SUCCESS.
void verify(cl_int status, std::string_view function);

struct Release {
  void operator()(cl_context context) const noexcept;
  void operator()(cl_command_queue queue) const noexcept;
  void operator()(cl_mem buffer) const noexcept;
  void operator()(cl_event event) const noexcept;
  void operator()(cl_program program) const noexcept;
  void operator()(cl_kernel kernel) const noexcept;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls one of the clCreate functions, which give their status through a last argument.
template <class Function, class... Args>
auto create(std::string_view name, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  const auto handle = function(args..., &status);
  verify(status, name);
  return Owned<std::remove_const_t<decltype(handle)>>(handle);
}

/// Calls one of the clGet...Info functions, for a value of a fixed size or for a string.
template <class T, class Function, class... Args>
T query(std::string_view name, Function function, Args... args) {
  T value{};
  if constexpr (std::same_as<T, std::string>) {
    size_t size = 0;
    verify(function(args..., 0, nullptr, &size), name);
    value.resize(size);
    verify(function(args..., size, value.data(), nullptr), name);
    value.resize(value.find_last_not_of('\0') + 1);
  } else {
    verify(function(args..., sizeof(T), &value, nullptr), name);  // NOLINT(bugprone-sizeof-*)
  }
  return value;
}

}  // namespace keyrail::opencl
