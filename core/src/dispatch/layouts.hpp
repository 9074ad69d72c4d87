#pragma once

#include "dispatch/frame.hpp"

namespace keyrail::core {

/// Runs a kernel on strided copies of the arguments that are in a backend's own layouts. One that
/// the kernel may write to or make a view of becomes strided itself.
void run_unpacked(Frame& frame, const Kernel& kernel);

}  // namespace keyrail::core
