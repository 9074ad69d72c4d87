#pragma once

#include "cases/draft.hpp"

namespace keyrail::conform {

/// Draws each argument that is not yet set, from its type and its name. An `out=` tensor is left
/// with no elements.
void complete_from_schema(Draft& draft);

inline bool is_out(const kr_argument& argument) {
  return is_written(argument) && (argument.flags & KR_ARGUMENT_KEYWORD_ONLY) != 0;
}

}  // namespace keyrail::conform
