#pragma once

#include <keyrail/inspect.h>

#include "registry/published.hpp"

namespace keyrail::core {

kr_kernel_info info_of(const Kernel& kernel, const Operator& op);
/// See kr_inspect_api.list_kernels.
std::vector<kr_kernel_info> kernels_of(kr_device device);

}  // namespace keyrail::core
