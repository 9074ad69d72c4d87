#pragma once

#include <vector>

#include "runtime/api.hpp"

namespace keyrail::opencl {

/// What the driver says of one device.
struct Hardware {
  cl_platform_id platform;
  cl_device_id id;
  std::string description;
  /// The names and versions of the device and its driver, on which a compiled program depends.
  std::string identity;
  uint64_t memory_bytes;
  uint64_t max_buffer_bytes;
  bool has_float64;
  /// Whether float32 division and square roots can be rounded correctly.
  bool divides_exactly;
};

/// The devices of every platform, found once. Fails as unavailable, with the cause, if none serves.
const std::vector<Hardware>& all_hardware();

}  // namespace keyrail::opencl
