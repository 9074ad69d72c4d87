#pragma once

#include <keyrail/storage.hpp>

#include <list>
#include <mutex>
#include <vector>

#include "platform/runtime.hpp"

namespace keyrail::gpu {

/// Copies between one device and the host through pinned buffers, since a copy of ordinary memory
/// would make the caller wait for the stream. Its device must be selected.
class Staging {
 public:
  /// The source has been read when this returns.
  void upload(const kr_copy& copy, runtime::Stream stream);
  /// The target is kept alive, and is written by the `settle` that finds the copy done.
  void download(const kr_copy& copy, runtime::Stream stream);
  /// Ends the copies that the device has finished. Does not wait.
  void settle();

 private:
  struct Transfer {
    void* buffer = nullptr;
    uint64_t capacity = 0;
    runtime::Event done = nullptr;
    runtime::Stream stream = nullptr;
    /// For a download: where the buffer's first `nbytes` go.
    Storage owner;
    std::byte* target = nullptr;
    uint64_t nbytes = 0;
  };
  using Transfers = std::list<Transfer>;
  class Lock;

  /// Leaves a buffer of at least that size at the front of `idle_`.
  Transfer& prepare(Lock& lock, uint64_t nbytes);
  void start(runtime::Stream stream);
  void settle(Lock& lock);
  void finish_downloads_into(Lock& lock, const std::byte* begin, uint64_t nbytes);

  std::mutex mutex_;
  /// Oldest first.
  Transfers running_;
  Transfers idle_;
  uint64_t running_bytes_ = 0;
};

}  // namespace keyrail::gpu
