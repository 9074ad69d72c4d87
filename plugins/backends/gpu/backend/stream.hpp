#pragma once

#include "device/fault.hpp"
#include "platform/runtime.hpp"

namespace keyrail::gpu {

/// What a kr_stream points to. It is never destroyed, since a buffer that was allocated on it may
/// be freed at any time. Its device must be selected.
class Stream {
 public:
  Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  runtime::Stream native() const { return native_; }
  FaultSink faults(const char* op) const { return {claim_, record_, op}; }

  /// For after a wait. Both leave the stream ready for the next fault.
  void throw_fault();
  void forget_fault();

 private:
  runtime::Stream native_;
  uint32_t* claim_;
  Fault* record_;
};

}  // namespace keyrail::gpu
