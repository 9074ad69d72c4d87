#pragma once

#include <keyrail/call.hpp>

namespace keyrail::compare {

struct FinishedCall {
  const Call& call;
  /// Copies of its arguments, from before it ran.
  std::span<const kr_value> inputs;
  const Results& results;
};

/// Writes a new file in `folder` for `keyrail replay`, and returns its path. docs/modes.md has the
/// format.
std::string save_call(const FinishedCall& finished, const std::string& folder);

/// Fails if no file can be made there.
void check_folder(const std::string& folder);

}  // namespace keyrail::compare
