// The path of a call. docs/architecture.md walks through it.
#pragma once

#include <keyrail/keyrail.h>

namespace keyrail::core {

kr_status call(const kr_operator* op, const kr_value* args, size_t count,
               kr_value* results) noexcept;

/// Names the operator in the last error, and empties the slots.
[[gnu::cold]] kr_status abandon(const kr_operator& op, kr_value* results) noexcept;

}  // namespace keyrail::core
