#include "runtime/hardware.hpp"

#include <CL/cl_ext.h>

namespace keyrail::opencl {
namespace {

template <class T = std::string>
T fact(cl_device_id device, cl_device_info name) {
  return query<T>("clGetDeviceInfo", clGetDeviceInfo, device, name);
}

std::string fact(cl_platform_id platform, cl_platform_info name) {
  return query<std::string>("clGetPlatformInfo", clGetPlatformInfo, platform, name);
}

std::vector<cl_platform_id> find_platforms() {
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && count == 0)) {
    fail(ErrorKind::unavailable,
         "no OpenCL platform was found; install the device's OpenCL driver, or PoCL to use the "
         "CPU");
  }
  verify(status, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  verify(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  return platforms;
}

std::vector<cl_device_id> find_devices(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) {
    fail(ErrorKind::unavailable, "the driver ", fact(platform, CL_PLATFORM_NAME), " has no device");
  }
  verify(status, "clGetDeviceIDs");
  std::vector<cl_device_id> devices(count);
  verify(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
         "clGetDeviceIDs");
  return devices;
}

Hardware examine(cl_platform_id platform, cl_device_id device) {
  const std::string name = fact(device, CL_DEVICE_NAME);
  const std::string version = fact(device, CL_DEVICE_VERSION);
  const auto require = [&](bool holds, std::string_view lack) {
    if (!holds) {
      fail(ErrorKind::unavailable, name, lack);
    }
  };
  require(!version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1"),
          " is older than OpenCL 1.2");
  require(fact<cl_bool>(device, CL_DEVICE_AVAILABLE), " is not available");
  require(fact<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE), " has no compiler");
  require(fact<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE), " is big-endian");
  require(fact(device, CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
              fact(device, CL_DEVICE_EXTENSIONS).find("cles_khr_int64") != std::string::npos,
          " has no 64-bit integers");

  const std::string description = text(name, " (", fact(platform, CL_PLATFORM_NAME), ')');
  return {.platform = platform,
          .id = device,
          .description = description,
          .identity = text(description, '\n', version, '\n', fact(device, CL_DRIVER_VERSION), '\n',
                           fact(platform, CL_PLATFORM_VERSION)),
          .memory_bytes = fact<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .max_buffer_bytes = fact<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .has_float64 = fact<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
          .divides_exactly = (fact<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
                              CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
}

// A broken platform or an unfit device hides no other.
std::vector<Hardware> find_hardware() {
  std::vector<Hardware> found;
  std::vector<std::string> causes;
  const auto attempt = [&](const auto& body) {
    try {
      body();
    } catch (const Error& error) {
      causes.push_back(error.message());
    }
  };
  for (cl_platform_id platform : find_platforms()) {
    attempt([&] {
      for (cl_device_id device : find_devices(platform)) {
        attempt([&] { found.push_back(examine(platform, device)); });
      }
    });
  }
  if (found.empty()) {
    fail(ErrorKind::unavailable, "no OpenCL device can be used: ", causes);
  }
  return found;
}

}  // namespace

// Never destroyed, since a tensor may outlive main().
const std::vector<Hardware>& all_hardware() {
  static const auto* const found = new std::vector<Hardware>(find_hardware());
  return *found;
}

}  // namespace keyrail::opencl
