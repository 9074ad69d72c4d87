// Mode instances, and each thread's stacks of them.
#pragma once

#include <keyrail/modes.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "registry/lock.hpp"
#include "thread_state.hpp"

namespace keyrail::core {

void release_mode(kr_mode* mode) noexcept;

/// A counted reference.
class SharedMode {
 public:
  explicit SharedMode(kr_mode* mode);
  SharedMode(const SharedMode& other) : SharedMode(other.mode_) {}
  SharedMode& operator=(SharedMode other) noexcept {
    std::swap(mode_, other.mode_);
    return *this;
  }
  ~SharedMode() { release_mode(mode_); }

  kr_mode* get() const { return mode_; }
  kr_mode* operator->() const { return mode_; }
  kr_mode* release() { return std::exchange(mode_, nullptr); }

 private:
  kr_mode* mode_;
};

inline bool holds(std::span<const SharedMode> modes, const kr_mode* mode) {
  return std::any_of(modes.begin(), modes.end(),
                     [&](const SharedMode& one) { return one.get() == mode; });
}

}  // namespace keyrail::core

struct kr_mode {
  std::string name;
  /// Whom errors name: its plugin, or the mode itself if the host made it.
  std::string plugin;
  kr_mode_instance instance{};
  std::atomic<uint64_t> references = 1;
  /// Recursive, since a mode can be on a stack twice, or see its own decomposition.
  std::recursive_mutex mutex;
  /// Which process that belongs to.
  std::atomic<uint32_t> fork_depth = keyrail::core::fork_depth();
  /// For a switch: the keys that it excludes.
  kr_key_set switches_off = 0;
  /// These two are written in ancestors.cpp.
  std::atomic<bool> was_entered = false;
  std::vector<keyrail::core::SharedMode> ancestors;
  /// The thread whose Turn holds the mutex, and the next mode that the same Turn holds.
  std::atomic<const keyrail::core::ThreadState*> holder = nullptr;
  kr_mode* next_held = nullptr;

  bool has(uint32_t flag) const { return (instance.flags & flag) != 0; }
  bool needs_turn() const {
    return !has(KR_MODE_THREAD_SAFE) &&
           holder.load(std::memory_order_relaxed) != &keyrail::core::this_thread;
  }
};

namespace keyrail::core {

struct ModeEntry {
  /// The depth of entries from KEYRAIL_MODES, which lie under every thread's own.
  static constexpr uint32_t ambient = UINT32_MAX;
  /// The depth of entries that go only when their scope is left: see mode_scopes.hpp.
  static constexpr uint32_t scoped = UINT32_MAX - 1;

  kr_mode* mode;
  ModeEntry* below;
  /// The thread's depth when it was entered. Only code at that depth may leave it.
  uint32_t depth;
  /// For a switch: the keys that were not excluded before it.
  kr_key_set switched_off = 0;
};

constexpr kr_key_set key_of(kr_level level) {
  return level == KR_LEVEL_FUNCTION ? KR_KEY_FUNCTION_MODE : KR_KEY_DISPATCH_MODE;
}

inline void set_top(kr_level level, ModeEntry* entry) noexcept {
  ThreadState& thread = this_thread;
  thread.modes[level] = entry;
  thread.keys = entry != nullptr ? thread.keys | key_of(level) : thread.keys & ~key_of(level);
}

/// The same for any level. Switches have no key.
void set_any_top(kr_level level, ModeEntry* entry) noexcept;

/// Holds other threads back from a mode that is not thread-safe, while it lives. It takes all such
/// modes that the call has yet to meet at once and in a fixed order, or two threads that stack the
/// same modes differently would wait for each other.
class Turn {
 public:
  explicit Turn(const ModeEntry& entry) {
    if (entry.mode->needs_turn()) {
      take(entry);
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (held_ != nullptr) {
      give_up();
    }
  }

 private:
  void take(const ModeEntry& entry);
  void give_up() noexcept;

  kr_mode* held_ = nullptr;
};

/// Whether every dispatch mode on this thread's stack has KR_MODE_ALLOWS_IN_PLACE.
bool modes_allow_in_place() noexcept;

/// Takes off what lies above `floor`, without calling `leave`.
void drop_modes_above(kr_level level, const ModeEntry* floor) noexcept;

/// Takes the top entry off its stack, for the length of its handler.
inline void take_off(kr_level level, const ModeEntry& top) noexcept {
  this_thread.modes[level] = top.below;
  if (top.below == nullptr) {
    this_thread.keys &= ~key_of(level);
  }
}

/// Undoes that, and whatever the handler entered and did not leave.
inline void put_back(kr_level level, ModeEntry& top) noexcept {
  if (this_thread.modes[level] != top.below) [[unlikely]] {
    drop_modes_above(level, top.below);
  }
  this_thread.modes[level] = &top;
  this_thread.keys |= key_of(level);
}

/// Makes another entry the top of a stack while it lives.
class StackTop {
 public:
  StackTop(kr_level level, ModeEntry* top)
      : level_(level), top_(top), outer_(this_thread.modes[level]) {
    set_top(level, top);
  }
  StackTop(const StackTop&) = delete;
  StackTop& operator=(const StackTop&) = delete;
  ~StackTop() {
    if (this_thread.modes[level_] != top_) [[unlikely]] {
      drop_modes_above(level_, top_);
    }
    set_top(level_, outer_);
  }

 private:
  kr_level level_;
  ModeEntry* top_;
  ModeEntry* outer_;
};

kr_mode* create_mode(std::string_view spec, std::span<const kr_option> options);
kr_mode* wrap_mode(const char* name, const kr_mode_instance& instance);
kr_mode* mode_of_type(uint32_t number, kr_level level);

/// Call before a thread's stacks gain an entry.
void prepare_to_enter_modes();
void run_leave(kr_mode& mode);
void push_mode(kr_mode& mode);
void pop_mode(kr_mode& mode);
size_t list_modes(kr_level level, kr_mode** out, size_t capacity) noexcept;

/// Lays the modes of KEYRAIL_MODES under this thread's stacks.
void enter_ambient_modes();
void drop_entered_modes() noexcept;

}  // namespace keyrail::core
