// Each operator has a file, with its shape rule and its decomposition.
#pragma once

#include <keyrail/plugin.hpp>

namespace keyrail::fused {

void add_convolution(const Plugin& plugin);
void add_linear(const Plugin& plugin);
void add_pointwise(const Plugin& plugin);

}  // namespace keyrail::fused
