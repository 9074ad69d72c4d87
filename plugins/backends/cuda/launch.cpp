// Launches through the driver, which saves the runtime's search for the kernel in each call.
#include <cuda.h>

#include <array>

#include "library.hpp"
#include "vendor.hpp"

namespace keyrail::gpu::vendor {
namespace {

// A stream stands for its device, on which a kernel has a handle of its own.
struct Known {
  const void* kernel;
  cudaStream_t stream;
  cudaFunction_t handle;
};

}  // namespace

Status launch(const void* kernel, dim3 blocks, dim3 threads, void** parameters,
              cudaStream_t stream) {
  static const auto start = KEYRAIL_FIND(cuda::Library("libcuda.so.1"), cuLaunchKernel);
  thread_local std::array<Known, 509> cache;

  Known& known = cache[reinterpret_cast<uintptr_t>(kernel) % cache.size()];
  if (known.kernel != kernel || known.stream != stream) {
    cudaFunction_t handle = nullptr;
    if (const Status status = cudaGetFuncBySymbol(&handle, kernel); status != cudaSuccess) {
      return status;
    }
    known = {kernel, stream, handle};
  }
  if (start(known.handle, blocks.x, blocks.y, 1, threads.x, 1, 1, 0, stream, parameters, nullptr) ==
      CUDA_SUCCESS) {
    return cudaSuccess;
  }
  // Nothing was queued. The runtime either mends the thread's context or names the cause.
  return cudaLaunchKernel(kernel, blocks, threads, parameters, 0, stream);
}

}  // namespace keyrail::gpu::vendor
