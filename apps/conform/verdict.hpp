#pragma once

#include <string>

namespace keyrail::conform {

/// How one case ended.
struct Verdict {
  enum class Kind {
    passed,
    failed,
    /// The kernel's `prepare` turned the call down.
    declined,
    /// Another plugin's kernel took the call first.
    outranked,
    /// The operator converts such arguments before any kernel sees them.
    converted,
    /// No call was found that the host accepts and has one answer to.
    no_case,
    /// It does not apply to this device, or was given up.
    skipped,
  };

  Kind kind = Kind::passed;
  std::string detail = {};
  /// Of a case that is timed: the median seconds of a call, and the bytes of its tensors.
  double device_seconds = 0;
  double host_seconds = 0;
  double bytes = 0;
};

}  // namespace keyrail::conform
