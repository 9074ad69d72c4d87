// CUDA's spelling of all that the shared kernels need from a compiler.
#pragma once

#include <cstdint>

#define GPU_FUNCTION __device__ __forceinline__
/// Begins a kernel whose blocks have at most `threads` threads.
#define GPU_KERNEL(threads) __global__ void __launch_bounds__(threads)
/// A kernel's one parameter, which can be passed on by reference without being copied.
#define GPU_ARGUMENTS(Type) const __grid_constant__ Type
#define GPU_SHARED __shared__

namespace keyrail::gpu {

inline constexpr int warp_size = 32;

GPU_FUNCTION int thread_index() { return static_cast<int>(threadIdx.x); }
GPU_FUNCTION int block_size() { return static_cast<int>(blockDim.x); }
GPU_FUNCTION int64_t block_index() { return blockIdx.x; }
GPU_FUNCTION int block_part() { return static_cast<int>(blockIdx.y); }
GPU_FUNCTION void sync_block() { __syncthreads(); }

/// The `word` of another lane. Every lane of the warp must call it.
GPU_FUNCTION uint32_t shuffle_word(uint32_t word, int lane) { return __shfl_sync(~0U, word, lane); }

/// Makes this thread's earlier writes visible to the host before its later ones.
GPU_FUNCTION void fence_for_host() { __threadfence_system(); }

/// Returns what was there.
GPU_FUNCTION uint32_t compare_and_swap(uint32_t* place, uint32_t expected, uint32_t desired) {
  return atomicCAS(place, expected, desired);
}
GPU_FUNCTION void add_atomically(float* place, float term) { atomicAdd(place, term); }
GPU_FUNCTION void add_atomically(double* place, double term) { atomicAdd(place, term); }
GPU_FUNCTION void add_atomically(int32_t* place, int32_t term) { atomicAdd(place, term); }
GPU_FUNCTION void add_atomically(int64_t* place, int64_t term) {
  atomicAdd(reinterpret_cast<unsigned long long*>(place), static_cast<unsigned long long>(term));
}

/// Within one unit in the last place, and much quicker than a division.
GPU_FUNCTION float rough_reciprocal(float x) {
  float result;
  asm("rcp.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

// Three instructions, in place of the toolkit's headers, which would slow every compilation.
GPU_FUNCTION float float_from_half(uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

GPU_FUNCTION uint16_t half_from_float(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

GPU_FUNCTION uint16_t bfloat_from_float(float value) {
#if __CUDA_ARCH__ >= 800
  uint16_t bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const uint32_t wide = __float_as_uint(value);
  return value != value ? 0x7fc0U : (wide + 0x7fffU + (wide >> 16 & 1U)) >> 16;
#endif
}

}  // namespace keyrail::gpu
