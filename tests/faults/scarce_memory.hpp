// Replaces the program's `operator new` and `posix_memalign`, which are what Keyrail allocates
// with. They hand on to `malloc`, so a sanitizer still sees every block.
#pragma once

#include <cstdint>

/// While it lives, this thread's allocations are counted from 1, and those in a range fail.
class ScarceMemory {
 public:
  explicit ScarceMemory(uint64_t first_to_fail = UINT64_MAX, uint64_t last_to_fail = UINT64_MAX);
  ScarceMemory(const ScarceMemory&) = delete;
  ScarceMemory& operator=(const ScarceMemory&) = delete;
  ~ScarceMemory();

  uint64_t allocations() const { return allocations_; }
  /// Counts one.
  bool grants() { return ++allocations_ < first_to_fail_ || allocations_ > last_to_fail_; }

 private:
  uint64_t first_to_fail_;
  uint64_t last_to_fail_;
  uint64_t allocations_ = 0;
};

/// The blocks that came from `new` and have not been deleted.
int64_t live_blocks();
