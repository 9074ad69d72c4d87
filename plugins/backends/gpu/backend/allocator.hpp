#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "platform/runtime.hpp"

namespace keyrail::gpu {

/// Keeps the freed blocks of one device. A block is only reused on the stream that it was freed on,
/// so work that is still queued on it needs no wait. Its device must be selected.
class Allocator {
 public:
  /// Gives every kept block back to the device and tries again before it fails.
  void* allocate(runtime::Stream stream, uint64_t nbytes);
  void free(runtime::Stream stream, void* block, uint64_t nbytes) noexcept;

  /// A multiple of 512 that is at most an eighth more than is needed, past the smallest sizes. With
  /// KEYRAIL_GPU_EXACT_SIZES set, one of 4, so that a memory checker sees where a tensor ends.
  static uint64_t block_size(uint64_t nbytes);

 private:
  struct Bin {
    /// Has room for all of them, so that freeing cannot fail.
    std::vector<void*> kept;
    size_t blocks = 0;
  };

  void release_kept();

  std::mutex mutex_;
  std::map<std::pair<uint64_t, runtime::Stream>, Bin> bins_;
  uint64_t held_bytes_ = 0;
};

}  // namespace keyrail::gpu
