#pragma once

#include <keyrail/plugin.hpp>

namespace keyrail::gpu {

/// All that a GPU plugin's entry point has to do: adds the device and its kernels.
void start(const Plugin& plugin, const char* device);

}  // namespace keyrail::gpu
