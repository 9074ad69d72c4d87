#pragma once

#include <keyrail/storage.hpp>

#include <list>
#include <mutex>

#include "runtime/api.hpp"

namespace keyrail::opencl {

/// What a kr_stream points to: a command queue that runs its work in order.
class Stream {
 public:
  Stream(cl_context context, cl_device_id device);

  cl_command_queue queue() const { return queue_.get(); }
  /// Holds the `Fault` of this stream's kernels.
  cl_mem fault_record() const { return fault_record_.get(); }

  /// Returns at once, and keeps the host's storage alive until the copy is done.
  void copy(const kr_copy& copy);
  Owned<cl_event> record() const;
  void await(cl_event event) const;
  /// Blocks until the stream is idle, and throws the first fault since the last wait.
  void wait();

 private:
  struct Transfer {
    Owned<cl_event> done;
    Storage host;
  };

  void end_finished_transfers();
  void clear_fault() const;

  Owned<cl_command_queue> queue_;
  Owned<cl_mem> fault_record_;

  std::mutex mutex_;
  /// Oldest first.
  std::list<Transfer> transfers_;
};

}  // namespace keyrail::opencl
