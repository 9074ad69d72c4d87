// The ways that calls can go, read from the tables that calls read.
#pragma once

#include <keyrail/inspect.h>

#include "registry/published.hpp"

namespace keyrail::core {

kr_kernel_info info_of(const Kernel& kernel, const Operator& op);
/// See kr_inspect_api.list_kernels.
std::vector<kr_kernel_info> kernels_of(kr_device device);
/// See kr_inspect_api.list_steps.
std::vector<kr_step> steps_of(const Operator& op, kr_device device);

}  // namespace keyrail::core
