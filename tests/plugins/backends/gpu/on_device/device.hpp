// The suite in this folder needs a device, which KEYRAIL_TEST_DEVICE names. If that device is
// unavailable, the program exits with 77, and CTest reports the suite as skipped.
#pragma once

#include <keyrail/scope.hpp>
#include <keyrail/tensor.hpp>

#include "support/checks.hpp"

kr::Device device();

/// Such a device is slow, and runs nothing until it is waited for. Its plugin is in the folder that
/// KEYRAIL_TEST_PLUGINS names.
bool is_emulated();

/// Queues far more work than the host takes to queue it. Every element of the result will be 200.
kr::Tensor slow_count();

/// A stream of the device, for as long as it lives.
class OwnStream {
 public:
  OwnStream();
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream();

  /// Runs `body` with this as the thread's stream.
  template <class Body>
  auto run(const Body& body) const {
    kr::Scope scope;
    scope.set_stream(device(), stream_);
    return body();
  }

  /// Holds back later work on this stream until what is now on `other` is done.
  void follow(const OwnStream& other) const;

 private:
  kr_stream stream_ = nullptr;
};
