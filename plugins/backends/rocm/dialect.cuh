// HIP's spelling of all that the shared kernels need from a compiler. cuda/dialect.cuh says what
// each part means.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

#define GPU_FUNCTION __device__ __forceinline__
#define GPU_KERNEL(threads) __global__ void __launch_bounds__(threads)
#define GPU_ARGUMENTS(Type) const Type
#define GPU_SHARED __shared__

namespace keyrail::gpu {

// The source is compiled once for each architecture: 64 on gfx90a, 32 on gfx1030.
inline constexpr int warp_size = __AMDGCN_WAVEFRONT_SIZE;

GPU_FUNCTION int thread_index() { return static_cast<int>(threadIdx.x); }
GPU_FUNCTION int block_size() { return static_cast<int>(blockDim.x); }
GPU_FUNCTION int64_t block_index() { return blockIdx.x; }
GPU_FUNCTION int block_part() { return static_cast<int>(blockIdx.y); }
GPU_FUNCTION void sync_block() { __syncthreads(); }

GPU_FUNCTION uint32_t shuffle_word(uint32_t word, int lane) {
  return __shfl(word, lane, warp_size);
}

GPU_FUNCTION void fence_for_host() { __threadfence_system(); }

GPU_FUNCTION uint32_t compare_and_swap(uint32_t* place, uint32_t expected, uint32_t desired) {
  return atomicCAS(place, expected, desired);
}

template <class T>
GPU_FUNCTION void add_atomically(T* place, T term) {
  __hip_atomic_fetch_add(place, term, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// HIP has only the one for double.
GPU_FUNCTION float rsqrt(float x) { return rsqrtf(x); }
GPU_FUNCTION double rsqrt(double x) { return ::rsqrt(x); }
GPU_FUNCTION float rough_reciprocal(float x) { return 1 / x; }

GPU_FUNCTION float float_from_half(uint16_t bits) { return __builtin_bit_cast(_Float16, bits); }

GPU_FUNCTION uint16_t half_from_float(float value) {
  return __builtin_bit_cast(uint16_t, static_cast<_Float16>(value));
}

GPU_FUNCTION uint16_t bfloat_from_float(float value) {
  const uint32_t wide = __float_as_uint(value);
  return value != value ? 0x7fc0U : (wide + 0x7fffU + (wide >> 16 & 1U)) >> 16;
}

}  // namespace keyrail::gpu
