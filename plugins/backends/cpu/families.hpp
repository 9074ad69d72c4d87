// The families of kernels, each registered by its own file or folder.
#pragma once

#include <keyrail/kernels.hpp>

namespace keyrail::cpu {

void add_dense_kernels(const Kernels& kernels);

}  // namespace keyrail::cpu
