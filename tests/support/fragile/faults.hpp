// How a test steers the plugin `fragile`. Its devices give this as the extension "faults".
#pragma once

#include <keyrail/keyrail.h>

#include <cstdint>

/// A step is an allocation, a copy, a `prepare`, a kernel or a wait. Work that is queued is a step
/// again, which fails with no word until the next wait.
struct Faults {
  /// Steps so far.
  uint64_t steps = 0;
  /// The value of `steps` at which one fails. 0 for never.
  uint64_t failing_step = 0;
  /// The message of the last failure.
  const char* cause = nullptr;
  /// Of the error that a wait gives for queued work.
  kr_error_kind queued_kind = KR_ERROR_DEVICE;
  int64_t live_buffers = 0;
};
