// Random bits, the same as every other device's: see <keyrail/philox.hpp>.
#pragma once

#include "device/kernel.hpp"

namespace keyrail::gpu {

struct RandomArgs {
  static constexpr int words_per_thread = 4;

  /// Contiguous, and aligned for vectors.
  Array out;
  int64_t count;
  uint64_t seed;
  uint64_t offset;
};

Kernel<RandomArgs> random_kernel();

}  // namespace keyrail::gpu
