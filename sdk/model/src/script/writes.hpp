// What a bundle's entries may change, of all that was there before they ran.
//
// Note [Writes]
// Each place that changes something marks its variable, and marks flow backwards to wherever the
// value may have come from. Types are not trusted. A mark is shallow while it stands for the value
// itself, and turns deep where it stands for something that was taken out of the value.
#pragma once

#include "program.hpp"

#include <set>

namespace keyrail::script {

/// Each is a class, or NULL for any, and the index of a field.
using Slots = std::set<std::pair<const Class*, size_t>>;

struct Writes {
  explicit Writes(const Bundle& bundle);

  /// Whether anything below the root, or any tensor that is a constant of a graph, may change.
  bool changes_state = false;
  /// Those whose contents may change. Objects within them answer for themselves.
  Slots slots;
  /// Those that a product or an embedding reads.
  Slots matrices;
};

}  // namespace keyrail::script
