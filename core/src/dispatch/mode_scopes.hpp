// Scopes that put other modes in the place of a thread's own: enable, restore and snapshots.
#pragma once

#include <array>
#include <vector>

#include "dispatch/modes.hpp"

struct kr_snapshot {
  /// By level, last entered first.
  std::array<std::vector<keyrail::core::SharedMode>, keyrail::core::level_count> modes;
  kr_key_set excluded;
  kr_key_set plugin_keys;
};

namespace keyrail::core {

kr_mode_scope enable_mode(kr_mode* mode, const kr_mode* replace, uint32_t flags);
kr_mode_scope restore_mode(kr_mode& mode);
kr_snapshot take_snapshot();
kr_mode_scope enter_snapshot(const kr_snapshot& snapshot);

void leave_scope(kr_mode_scope number);
bool is_open_scope(kr_mode_scope number) noexcept;

/// Forgets the scopes that a handler opened, and returned without leaving.
void forget_abandoned_scopes() noexcept;
/// Undoes this thread's scopes, without calling `leave`.
void drop_scopes() noexcept;

}  // namespace keyrail::core
