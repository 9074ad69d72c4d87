#include "dispatch/mode_scopes.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "dispatch/ancestors.hpp"

namespace keyrail::core {
namespace {

/// For each level that is to change, its modes, last entered first.
using Stacks = std::array<std::optional<std::vector<SharedMode>>, level_count>;

// One level of a scope. Its entries lie directly on those of KEYRAIL_MODES.
struct Cover {
  ModeEntry* top;
  ModeEntry* hidden;
};

struct ThreadKeys {
  kr_key_set excluded;
  kr_key_set plugin_keys;
};

struct OpenScope {
  kr_mode_scope number = 0;
  uint32_t depth = 0;
  OpenScope* outer = nullptr;
  std::array<std::optional<Cover>, level_count> covers;
  std::optional<ThreadKeys> outer_keys;
  /// The modes whose `leave` runs at its end.
  std::vector<SharedMode> activated;
};

constinit thread_local OpenScope* innermost = nullptr;
std::atomic<kr_mode_scope> scope_count = 0;

kr_mode* current_mode(kr_level level) {
  kr_mode* mode = nullptr;
  list_modes(level, &mode, 1);
  return mode;
}

ThreadKeys swap_keys(ThreadKeys keys) {
  ThreadState& thread = this_thread;
  const ThreadKeys outer{thread.excluded, thread.keys & KR_PLUGIN_KEYS};
  thread.excluded = keys.excluded;
  thread.keys = (thread.keys & ~KR_PLUGIN_KEYS) | keys.plugin_keys;
  return outer;
}

Cover cover(kr_level level, std::span<const SharedMode> modes) {
  ModeEntry* const hidden = this_thread.modes[level];
  ModeEntry* top = hidden;
  while (top != nullptr && top->depth != ModeEntry::ambient) {
    top = top->below;
  }
  for (auto mode = modes.rbegin(); mode != modes.rend(); ++mode) {
    top = new ModeEntry{mode->get(), top, ModeEntry::scoped};
    ++top->mode->references;
  }
  set_any_top(level, top);
  return {top, hidden};
}

std::unique_ptr<OpenScope> unlink_innermost() {
  return std::unique_ptr<OpenScope>(std::exchange(innermost, innermost->outer));
}

std::unique_ptr<OpenScope> close_innermost() {
  std::unique_ptr<OpenScope> scope = unlink_innermost();
  for (kr_level level = 0; level < level_count; ++level) {
    if (scope->covers[level]) {
      drop_modes_above(level, nullptr);
      set_any_top(level, scope->covers[level]->hidden);
    }
  }
  if (scope->outer_keys) {
    swap_keys(*scope->outer_keys);
  }
  return scope;
}

kr_mode_scope open_scope(const Stacks& stacks, std::vector<SharedMode> activated) {
  prepare_to_enter_modes();
  forget_abandoned_scopes();
  innermost = new OpenScope{++scope_count, this_thread.depth, innermost, {}, {}, {}};
  innermost->activated = std::move(activated);
  for (kr_level level = 0; level < level_count; ++level) {
    if (stacks[level]) {
      innermost->covers[level] = cover(level, *stacks[level]);
    }
  }
  return innermost->number;
}

void refuse_switch(const kr_mode* mode) {
  if (mode != nullptr && mode->instance.level == KR_LEVEL_SWITCH) {
    raise(KR_ERROR_TYPE, "\"", mode->name, "\" is a switch, which has no handler; use push");
  }
}

void check_slot_is_free(kr_level level, const kr_mode* mode, const kr_mode* replace) {
  const kr_mode* current = current_mode(level);
  if (current != nullptr && current != replace) {
    raise(KR_ERROR_VALUE, "cannot enable ",
          mode != nullptr ? join("the mode \"", mode->name, "\"") : "no mode", " while \"",
          current->name, "\" is active\n  Use push to enter one mode over another. To take the ",
          "place of \"", current->name, "\", name it as replace or set ignore_preexisting.");
  }
}

}  // namespace

kr_mode_scope enable_mode(kr_mode* mode, const kr_mode* replace, uint32_t flags) {
  refuse_switch(mode);
  refuse_switch(replace);
  const kr_mode* named = mode != nullptr ? mode : replace;
  Stacks stacks;
  std::vector<SharedMode> activated;
  for (const kr_level level : {KR_LEVEL_FUNCTION, KR_LEVEL_DISPATCH}) {
    if (named != nullptr && named->instance.level != level) {
      continue;
    }
    if (current_mode(level) == mode) {
      stacks[level] = entered_modes(level);
      continue;
    }
    if ((flags & KR_ENABLE_IGNORE_PREEXISTING) == 0) {
      check_slot_is_free(level, mode, replace);
    }
    if (mode != nullptr) {
      activated.emplace_back(mode);
    }
    stacks[level] = activated;
  }
  if (mode != nullptr && !mode->was_entered) {
    record_ancestors(*mode, {});
  }
  return open_scope(stacks, std::move(activated));
}

kr_mode_scope restore_mode(kr_mode& mode) {
  refuse_switch(&mode);
  std::optional<std::vector<SharedMode>> modes = ancestors_of(mode);
  if (!modes) {
    raise(KR_ERROR_VALUE, "cannot restore the mode \"", mode.name,
          "\": it was never entered; use push");
  }
  const kr_level level = mode.instance.level;
  const std::vector<SharedMode> active = entered_modes(level);
  if (!active.empty() && !holds(*modes, active.front().get())) {
    raise(KR_ERROR_VALUE, "cannot restore the mode \"", mode.name, "\": the current mode, \"",
          active.front()->name, "\", is not one of its ancestors");
  }
  modes->emplace(modes->begin(), &mode);
  std::vector<SharedMode> activated = *modes;
  std::erase_if(activated, [&](const SharedMode& one) { return holds(active, one.get()); });
  Stacks stacks;
  stacks[level] = std::move(modes);
  return open_scope(stacks, std::move(activated));
}

kr_snapshot take_snapshot() {
  const ThreadState& thread = this_thread;
  // A handler's worker is past the same steps as the handler.
  kr_snapshot snapshot{.modes = {},
                       .excluded = thread.excluded | (thread.suspended & ~KR_PLUGIN_KEYS),
                       .plugin_keys = thread.keys & KR_PLUGIN_KEYS};
  for (kr_level level = 0; level < level_count; ++level) {
    snapshot.modes[level] = entered_modes(level);
  }
  return snapshot;
}

kr_mode_scope enter_snapshot(const kr_snapshot& snapshot) {
  Stacks stacks;
  std::copy(snapshot.modes.begin(), snapshot.modes.end(), stacks.begin());
  const kr_mode_scope number = open_scope(stacks, {});
  innermost->outer_keys = swap_keys({snapshot.excluded, snapshot.plugin_keys});
  return number;
}

void leave_scope(kr_mode_scope number) {
  forget_abandoned_scopes();
  if (!is_open_scope(number) || innermost->depth != this_thread.depth) {
    raise(KR_ERROR_VALUE, "cannot leave a scope of modes: it was not entered here, on this thread");
  }
  if (innermost->number != number) {
    raise(KR_ERROR_VALUE, "cannot leave a scope of modes before one that was entered inside it");
  }
  for (kr_level level = 0; level < level_count; ++level) {
    const ModeEntry* top = this_thread.modes[level];
    if (innermost->covers[level] && top != innermost->covers[level]->top) {
      raise(KR_ERROR_VALUE, "cannot leave a scope of modes: \"",
            top != nullptr ? top->mode->name : "", "\" was entered inside it and not left");
    }
  }
  const std::unique_ptr<OpenScope> scope = close_innermost();
  kr_status status = KR_OK;
  for (const SharedMode& mode : scope->activated) {
    status = std::max(status, shielded([&] { run_leave(*mode.get()); }));
  }
  check(status);
}

bool is_open_scope(kr_mode_scope number) noexcept {
  const OpenScope* scope = innermost;
  while (scope != nullptr && scope->number != number) {
    scope = scope->outer;
  }
  return scope != nullptr;
}

// The stacks are left alone: the dispatcher puts back the one that the handler ran on.
void forget_abandoned_scopes() noexcept {
  while (innermost != nullptr && innermost->depth > this_thread.depth) {
    unlink_innermost();
  }
}

void drop_scopes() noexcept {
  while (innermost != nullptr) {
    close_innermost();
  }
}

}  // namespace keyrail::core
