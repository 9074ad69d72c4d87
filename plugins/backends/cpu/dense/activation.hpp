// The activations that a fused operator may end with. activation-inl.hpp computes them.
#pragma once

#include <keyrail/fused.hpp>

namespace keyrail::cpu {

using fused::Activation;
using fused::activation_named;

}  // namespace keyrail::cpu
