// For a plugin whose vendor has no library for convolution, or whose build lacks it.
#include "platform/libraries.hpp"

namespace keyrail::gpu {

bool libraries::convolve(Queue& /*queue*/, const Convolution& /*convolution*/) { return false; }

}  // namespace keyrail::gpu
