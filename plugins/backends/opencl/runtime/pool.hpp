#pragma once

#include <map>
#include <mutex>

#include "runtime/hardware.hpp"

namespace keyrail::opencl {

/// Keeps the freed buffers of one device. A buffer is reused only on the queue that it was freed
/// on, so work that is still queued on it needs no wait.
class Pool {
 public:
  Pool(cl_context context, const Hardware& hardware) : context_(context), hardware_(hardware) {}

  /// If the device is full, gives every kept buffer back and tries again before it fails.
  cl_mem allocate(cl_command_queue queue, uint64_t nbytes);
  void free(cl_command_queue queue, cl_mem buffer, uint64_t nbytes);

 private:
  uint64_t rounded(uint64_t nbytes) const;
  /// Null if there is no room.
  Owned<cl_mem> create_buffer(cl_command_queue queue, uint64_t size);
  void release_kept();

  cl_context context_;
  const Hardware& hardware_;

  std::mutex mutex_;
  std::multimap<std::pair<cl_command_queue, uint64_t>, Owned<cl_mem>> kept_;
  /// In use or kept.
  uint64_t held_bytes_ = 0;
};

}  // namespace keyrail::opencl
