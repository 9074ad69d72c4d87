// What platform/runtime.cpp needs to know of CUDA.
#pragma once

#include <cuda_runtime_api.h>
#include <keyrail/error.hpp>

#define GPU_API(name) cuda##name

namespace keyrail::gpu::vendor {

using Status = cudaError_t;
using Properties = cudaDeviceProp;

inline constexpr const char* name = "CUDA";
inline constexpr int32_t dlpack_type = 2;
inline constexpr Status out_of_memory = cudaErrorMemoryAllocation;
/// What calls return while the process exits.
inline constexpr Status unloading = cudaErrorCudartUnloading;

inline Status allocate_pinned(void** memory, size_t nbytes) {
  return cudaHostAlloc(memory, nbytes, cudaHostAllocMapped);
}

Status launch(const void* kernel, dim3 blocks, dim3 threads, void** parameters,
              cudaStream_t stream);

inline std::string describe(const Properties& device) {
  return text(device.name, ", sm_", device.major, device.minor);
}

inline std::string explain(Status status) {
  const char* const advice = status == cudaErrorNoKernelImageForDevice
                                 ? "; add this GPU to KEYRAIL_CUDA_ARCHITECTURES and build again"
                                 : "";
  return text(cudaGetErrorString(status), " (", cudaGetErrorName(status), ")", advice);
}

/// `status` is from counting the devices.
inline std::string why_unavailable(Status status) {
  const auto spelled = [](int version) { return text(version / 1000, '.', version % 1000 / 10); };
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
    return "no NVIDIA driver was found";
  }
  if (status == cudaErrorInsufficientDriver) {
    return text("the NVIDIA driver supports CUDA ", spelled(driver),
                ", but the plugin was built with ", spelled(CUDART_VERSION), "; update the driver");
  }
  if (status == cudaErrorNoDevice || status == cudaSuccess) {
    return "the NVIDIA driver shows no GPU; check CUDA_VISIBLE_DEVICES, if it is set";
  }
  return text("the NVIDIA driver could not start: ", cudaGetErrorString(status));
}

}  // namespace keyrail::gpu::vendor
