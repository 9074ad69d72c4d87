// What has fallen back, and at what cost.
#pragma once

#include <keyrail/inspect.h>

#include <vector>

namespace keyrail::core {

/// A plugin's fallback, with each call that it serves timed and noted. Under the registry's lock.
kr_closure recorded(kr_closure fallback);

/// Costliest first.
std::vector<kr_fallback_info> recorded_fallbacks();
void clear_fallbacks() noexcept;

}  // namespace keyrail::core
