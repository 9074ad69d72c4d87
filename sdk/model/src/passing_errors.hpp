// Note [Passing errors]
// Much is done here by trying: an error shows that a method cannot be traced, or that a rewrite
// does not apply, and the verdict is kept. A lack of memory or a device's failure shows nothing of
// the kind. It goes to the caller, and the next call tries again.
#pragma once

#include <keyrail/error.hpp>

namespace keyrail {

inline bool is_passing(const Error& error) {
  return error.kind() == ErrorKind::memory || error.kind() == ErrorKind::device;
}

/// For the handler that caught `error`, before it draws any conclusion.
inline void rethrow_if_passing(const Error& error) {
  if (is_passing(error)) {
    throw;
  }
}

}  // namespace keyrail
