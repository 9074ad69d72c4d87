// C++ over <keyrail/inspect.h>, which has the details of each function and field.
#pragma once

#include <keyrail/inspect.h>
#include <keyrail/discovery.hpp>

namespace keyrail {

/// The C table under this header.
const kr_inspect_api& inspect_api();

struct KernelInfo {
  Operator op;
  std::string plugin;
  /// Empty for every device.
  std::string device;
  kr_dtype_set dtypes;
  uint32_t flags;
  uint32_t argument_count;
  bool prepares;
};

/// A device's own kernels, from every plugin: by operator name, and then in the order tried.
std::vector<KernelInfo> kernels_of(Device device);

/// From bool to complex128.
std::vector<DType> dtypes_in(kr_dtype_set set);

}  // namespace keyrail
