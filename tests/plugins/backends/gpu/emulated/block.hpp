// Runs a kernel on the host, one block at a time, with a fiber for each thread of the block.
//
// A thread runs until it must wait, and a warp until it is at a barrier. That is as far apart as a
// GPU may let them get, so a barrier that is missing gives a wrong answer.
#pragma once

#include <cstdint>

#include "platform/runtime.hpp"

namespace keyrail::gpu::emulated {

struct Place {
  int thread;
  int threads;
  int64_t block;
  int part;
};

/// That of the thread that is running.
inline Place current;

/// One at a time. Fails if the threads of a block do not all meet the same barriers and shuffles.
void run(const void* kernel, runtime::Grid grid, const void* args, int warp_size);

void sync_block();
uint32_t shuffle_word(uint32_t word, int lane);

}  // namespace keyrail::gpu::emulated
