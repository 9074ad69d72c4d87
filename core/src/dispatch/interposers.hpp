// The steps that stand between a call and its kernel: modes, overrides, keys and wrappers.
#pragma once

#include "dispatch/frame.hpp"

namespace keyrail::core {

/// Takes a surveyed call through every step that applies to it.
void interpose(Frame& frame);

// For calls whose arguments fit the schema, carry no active key and lie on `device`, when that
// mode's key is the first that is on. See Note [The shortcut].
kr_status call_under_function_mode(const Operator& op, const kr_value* args, kr_value* results,
                                   kr_device device) noexcept;
kr_status call_under_dispatch_mode(const Operator& op, const kr_value* args, kr_value* results,
                                   kr_device device, const Kernel& kernel) noexcept;

kr_status proceed(const kr_call* call, const kr_value* args, kr_value* results) noexcept;
kr_status decompose(const kr_call* call, const kr_value* args, kr_value* results) noexcept;

}  // namespace keyrail::core
