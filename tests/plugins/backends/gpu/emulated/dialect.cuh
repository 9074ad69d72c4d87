// The kernels' dialect for a host compiler. See block.hpp.
#pragma once

#include <keyrail/half.hpp>

#include <cmath>

#include "block.hpp"

#define GPU_FUNCTION inline
#define GPU_KERNEL(threads) void
#define GPU_ARGUMENTS(Type) const Type&
// Blocks take turns, so one copy serves them all.
#define GPU_SHARED static

namespace keyrail::gpu {

// Kernels that compile without it are built once for both sizes.
#ifdef EMULATED_WARP_SIZE
inline constexpr int warp_size = EMULATED_WARP_SIZE;
#endif

inline int thread_index() { return emulated::current.thread; }
inline int block_size() { return emulated::current.threads; }
inline int64_t block_index() { return emulated::current.block; }
inline int block_part() { return emulated::current.part; }

using emulated::shuffle_word;
using emulated::sync_block;

// A thread gives way to another only at a barrier or a shuffle, so these need no atomics.

inline void fence_for_host() {}

inline uint32_t compare_and_swap(uint32_t* place, uint32_t expected, uint32_t desired) {
  const uint32_t seen = *place;
  *place = seen == expected ? desired : seen;
  return seen;
}

template <class T>
void add_atomically(T* place, T term) {
  if constexpr (std::is_integral_v<T>) {
    *place = static_cast<T>(static_cast<uint64_t>(*place) + static_cast<uint64_t>(term));
  } else {
    *place += term;
  }
}

inline float rsqrt(float x) { return 1 / std::sqrt(x); }
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
inline float rough_reciprocal(float x) { return 1 / x; }

inline float float_from_half(uint16_t bits) { return std::bit_cast<Float16>(bits); }
inline uint16_t half_from_float(float value) { return std::bit_cast<uint16_t>(Float16(value)); }
inline uint16_t bfloat_from_float(float value) { return std::bit_cast<uint16_t>(BFloat16(value)); }

}  // namespace keyrail::gpu
