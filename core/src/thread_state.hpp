// All that the core keeps for a thread, in one small block.
#pragma once

#include <keyrail/keyrail.h>

#include <array>
#include <string>

#include "failure.hpp"

namespace keyrail::core {

struct ModeEntry;
struct SpareBlock;

struct StoredError {
  std::string message;
  std::string plugin;
  std::string op;
  kr_error view;
};

/// Set on a new thread, so that its first call leaves the fast path and meets KEYRAIL_MODES.
inline constexpr kr_key_set key_first_call = UINT64_C(1) << 7;

inline constexpr kr_scope default_scope{sizeof(kr_scope), 0,      KR_FALLBACK_WARN, {},
                                        nullptr,          nullptr};

/// Function modes, dispatch modes and switches.
inline constexpr kr_level level_count = 3;

struct ThreadState {
  kr_key_set keys = key_first_call;
  /// Switched off by the thread's own code.
  kr_key_set excluded = 0;
  /// Switched off by the dispatcher, for the steps that the running call has passed.
  kr_key_set suspended = 0;
  const kr_scope* scope = &default_scope;
  /// The top of each level's stack.
  std::array<ModeEntry*, level_count> modes{};

  SpareBlock* spare_blocks = nullptr;
  /// How many more spare blocks may be kept.
  uint32_t spare_room = 0;
  /// Handlers and decompositions now running.
  uint32_t depth = 0;
  /// Counts errors, to tell a new one from one left over.
  uint32_t failures = 0;
  bool cleans_up = false;

  const kr_error* last_error = nullptr;
  StoredError* stored_error = nullptr;
};

// Initial-exec makes an access one instruction. The block is small enough for the room that the
// dynamic linker keeps for libraries that are loaded late.
extern constinit thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

/// Call before giving the thread anything that must be freed.
void clean_up_at_thread_exit() noexcept;

inline kr_stream current_stream(kr_device device) {
  const kr_scope& scope = *this_thread.scope;
  const bool chosen =
      scope.stream_device.backend == device.backend && scope.stream_device.index == device.index;
  return chosen ? scope.stream : nullptr;
}

[[gnu::cold]] kr_status settle_failure(kr_status status, uint32_t failures_before,
                                       std::string_view plugin) noexcept;

/// Runs a plugin's function. Whatever that does, the status is one of the three, and a failure has
/// an error of its own that names the plugin.
template <class Function>
[[gnu::always_inline]] inline kr_status enter_plugin(const std::string& plugin,
                                                     Function&& function) noexcept {
  const uint32_t failures_before = this_thread.failures;
  const kr_status status = shielded(function);
  if (status == KR_OK || status == KR_DECLINED) [[likely]] {
    return status;
  }
  return settle_failure(status, failures_before, plugin);
}

/// The same, for a function that must succeed.
template <class Function>
void run_plugin(const std::string& plugin, Function&& function) {
  const kr_status status = enter_plugin(plugin, function);
  if (status != KR_OK) [[unlikely]] {
    if (status == KR_DECLINED) {
      fail(KR_ERROR_RUNTIME, "the plugin declined where it may only succeed or fail");
      blame(plugin, "");
    }
    throw Failure();
  }
}

}  // namespace keyrail::core
