#pragma once

#include <keyrail/keyrail.h>

#include <mutex>
#include <vector>

namespace keyrail::gpu {

/// Memory of one device that was shared with another library, and may still have work queued on it.
/// That library's streams may be gone by now, so only a wait for the whole device is safe, and one
/// wait serves many loans. Its device must be selected.
class EndedLoans {
 public:
  explicit EndedLoans(uint64_t device_bytes) : max_bytes_(device_bytes / 64) {}

  /// Settles them all if they have become too many or too large.
  void add(uint64_t nbytes, kr_deleter release, void* owner);
  /// Waits for the device and releases them. False if there were none.
  bool settle();

 private:
  static constexpr size_t max_count = 256;

  uint64_t max_bytes_;
  std::mutex mutex_;
  std::vector<std::pair<kr_deleter, void*>> loans_;
  uint64_t bytes_ = 0;
};

}  // namespace keyrail::gpu
