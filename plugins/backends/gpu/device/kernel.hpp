// What the host and the kernels both know. In this folder each NAME.hpp holds the arguments of the
// kernels in NAME.cu, and no file includes the SDK's tensors.
#pragma once

#include <keyrail/abi/tensor.h>

#include <cstdint>

namespace keyrail::gpu {

/// The threads of a block, unless a kernel says otherwise. A multiple of every warp size.
inline constexpr int block_threads = 256;
inline constexpr int vector_bytes = 16;

/// What Queue::launch starts. The dialect's GPU_ARGUMENTS says which of the two forms kernels have.
template <class Args>
struct Kernel {
  Kernel() = default;
  Kernel(void (*function)(Args)) : address(reinterpret_cast<const void*>(function)) {}
  Kernel(void (*function)(const Args&)) : address(reinterpret_cast<const void*>(function)) {}

  explicit operator bool() const { return address != nullptr; }

  const void* address = nullptr;
};

/// A kernel that takes single elements, and its twin that takes aligned vectors of `width`.
template <class Args>
struct Variants {
  Kernel<Args> singles = {};
  /// Some dtypes have none.
  Kernel<Args> vectors = {};
  int width = 1;
};

/// Elements in the device's memory.
struct Array {
  void* data;
  kr_dtype dtype;
};

/// A number, in the type that the kernel computes in: float for the floats of up to 32 bits, and an
/// integer for bool.
union Constant {
  int64_t integer;
  double real;
  float single;
};

}  // namespace keyrail::gpu
