#pragma once

#include "cases/draft.hpp"

namespace keyrail::conform {

/// Draws each argument that is not yet set, from its type and its name. An `out=` tensor is left
/// with no elements.
void complete_from_schema(Draft& draft);

inline bool is_out(const kr_argument& argument) {
  constexpr uint32_t marks = KR_ARGUMENT_WRITTEN | KR_ARGUMENT_KEYWORD_ONLY;
  return (argument.flags & marks) == marks;
}

}  // namespace keyrail::conform
