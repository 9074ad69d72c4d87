#pragma once

#include <keyrail/keyrail.h>

#include "registry/published.hpp"
#include "thread_state.hpp"

namespace keyrail::core {

struct Visit;

/// The steps before the choice. A decomposition's calls, and a dispatch mode's, have passed them.
inline constexpr kr_key_set keys_before_choice =
    KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE | KR_PLUGIN_KEYS;

/// Those of the arguments' keys and the thread's that are switched on.
inline kr_key_set active_keys(kr_key_set of_arguments) {
  const ThreadState& thread = this_thread;
  return (of_arguments | thread.keys) & ~(thread.excluded | thread.suspended);
}

/// What a plugin's function is given as its kr_call, and what the core needs when that comes back.
struct Context : kr_call {
  Context(const Operator& called, const kr_value* given, kr_value* slots)
      : kr_call{.struct_size = sizeof(kr_call),
                .argument_count = called.argument_count,
                .op = &called,
                .device = {},
                .reserved = 0,
                .stream = nullptr,
                .scope = this_thread.scope,
                .prepared = nullptr},
        args(given),
        results(slots) {}

  static const Context& of(const kr_call* call) { return static_cast<const Context&>(*call); }

  const Operator& called() const { return static_cast<const Operator&>(*op); }
  std::span<const kr_value> arguments() const { return {args, op->argument_count}; }

  [[gnu::always_inline]] kr_status invoke(const std::string& plugin, kr_closure closure) const {
    return enter_plugin(plugin,
                        [&] { return closure.function(closure.state, this, args, results); });
  }

  const kr_value* args;
  kr_value* results;
  /// The handler that has the call now, if any.
  Visit* visit = nullptr;
  /// Whether the shape rule's results are wanted, or only its checks.
  bool allocates = false;
};

/// One call on the whole path.
struct Frame : Context {
  using Context::Context;
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() {
    if (release_prepared != nullptr) [[unlikely]] {
      release_prepared(prepared);
    }
  }

  // What the arguments say.
  bool fits_schema = true;
  bool mixed_devices = false;
  kr_key_set keys = 0;

  /// What the choice fell on, until it has run. NULL when a wrapper claimed the operator.
  const Kernel* kernel = nullptr;
  kr_deleter release_prepared = nullptr;
  /// What the choice left in the slots. Only set where a handler may come between.
  std::array<const kr_tensor*, KR_MAX_RESULTS> chosen_slots;
};

/// Counts a level of nesting, and keeps keys off, while it lives.
class Nested {
 public:
  static constexpr uint32_t max_depth = 200;

  static void require_room() {
    if (this_thread.depth >= max_depth) [[unlikely]] {
      raise(KR_ERROR_RUNTIME, "calls nest more than ", max_depth,
            " deep: a handler or a decomposition calls itself without end");
    }
  }

  explicit Nested(kr_key_set suspend) : outer_(this_thread.suspended) {
    require_room();
    ++this_thread.depth;
    this_thread.suspended = outer_ | suspend;
  }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() {
    --this_thread.depth;
    this_thread.suspended = outer_;
  }

 private:
  kr_key_set outer_;
};

}  // namespace keyrail::core
