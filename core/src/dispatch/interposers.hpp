// The steps that stand between a call and its kernel: modes, overrides, keys and wrappers.
#pragma once

#include "dispatch/frame.hpp"

namespace keyrail::core {

/// Takes a surveyed call through every step that applies to it.
void interpose(Frame& frame);

kr_status proceed(const kr_call* call, const kr_value* args, kr_value* results) noexcept;
kr_status decompose(const kr_call* call, const kr_value* args, kr_value* results) noexcept;

}  // namespace keyrail::core
