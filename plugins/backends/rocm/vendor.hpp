// What platform/runtime.cpp needs to know of HIP.
#pragma once

#include <hip/hip_runtime_api.h>
#include <unistd.h>
#include <keyrail/error.hpp>

#include <cerrno>

#define GPU_API(name) hip##name

namespace keyrail::gpu::vendor {

using Status = hipError_t;
using Properties = hipDeviceProp_t;

inline constexpr const char* name = "HIP";
inline constexpr int32_t dlpack_type = 10;
inline constexpr Status out_of_memory = hipErrorOutOfMemory;
/// What calls return while the process exits.
inline constexpr Status unloading = hipErrorDeinitialized;

inline Status allocate_pinned(void** memory, size_t nbytes) {
  return hipHostMalloc(memory, nbytes, hipHostMallocMapped | hipHostMallocCoherent);
}

inline Status launch(const void* kernel, dim3 blocks, dim3 threads, void** parameters,
                     hipStream_t stream) {
  return hipLaunchKernel(kernel, blocks, threads, parameters, 0, stream);
}

inline std::string describe(const Properties& device) {
  return text(device.name, ", ", device.gcnArchName);
}

inline std::string explain(Status status) {
  const char* const advice = status == hipErrorNoBinaryForGpu
                                 ? "; add this GPU to KEYRAIL_ROCM_ARCHITECTURES and build again"
                                 : "";
  return text(hipGetErrorString(status), advice);
}

/// `status` is from counting the devices. It is the same for all of the first three causes.
inline std::string why_unavailable(Status status) {
  if (access("/dev/kfd", R_OK | W_OK) != 0) {
    return errno == ENOENT ? "no AMD driver was found: there is no /dev/kfd"
                           : "this user may not open the AMD driver's /dev/kfd; join its group";
  }
  if (status == hipErrorNoDevice || status == hipSuccess) {
    return "the AMD driver shows no GPU; check HIP_VISIBLE_DEVICES, if it is set";
  }
  return text("the AMD driver could not start: ", hipGetErrorString(status));
}

}  // namespace keyrail::gpu::vendor
