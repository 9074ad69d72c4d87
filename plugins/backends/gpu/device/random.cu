#include <keyrail/philox.hpp>

#include "device/access.cuh"
#include "device/random.hpp"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

GPU_KERNEL(block_threads) write_words(GPU_ARGUMENTS(RandomArgs) args) {
  constexpr int width = RandomArgs::words_per_thread;
  const int64_t first = thread_position() * width;
  const auto words =
      bits_as<Pack<int32_t, width>>(philox::block(args.seed, args.offset + thread_position()));
  if (first + width <= args.count) {
    return Vectors<int32_t>::store(args.out, first, words);
  }
#pragma unroll
  for (int i = 0; i < width; ++i) {
    if (first + i < args.count) {
      element<int32_t>(args.out, first + i) = words[i];
    }
  }
}

}  // namespace

Kernel<RandomArgs> random_kernel() { return write_words; }

}  // namespace keyrail::gpu
