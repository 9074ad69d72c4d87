#pragma once

#include <keyrail/tensor.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace keyrail::profiler {

/// In bytes.
struct DeviceMemory {
  Device device;
  /// These two leave weights out.
  uint64_t live = 0;
  uint64_t peak = 0;
  uint64_t weights = 0;
};

/// Follows each storage from when it is first seen until it dies, which may be after the mode has.
class Memory : public std::enable_shared_from_this<Memory> {
 public:
  void follow(const Tensor& tensor);

  std::vector<DeviceMemory> by_device() const;
  uint64_t live_on(Device device);

 private:
  class Claim;

  /// Call it under the lock.
  DeviceMemory& on(Device device);

  mutable std::mutex mutex_;
  std::vector<DeviceMemory> devices_;
};

}  // namespace keyrail::profiler
