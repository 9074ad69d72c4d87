#pragma once

#include <keyrail/keyrail.h>

#include "registry/published.hpp"
#include "thread_state.hpp"

namespace keyrail::core {

struct Visit;

/// The steps before the choice. A decomposition's calls, and a dispatch mode's, have passed them.
inline constexpr kr_key_set keys_before_choice =
    KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE | KR_PLUGIN_KEYS;

/// One call on its way. Plugins see the kr_call at its start.
struct Frame : kr_call {
  Frame(const Operator& called, const kr_value* given, kr_value* slots)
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
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() {
    if (release_prepared != nullptr) [[unlikely]] {
      release_prepared(prepared);
    }
  }

  static Frame& of(const kr_call* call) { return static_cast<Frame&>(const_cast<kr_call&>(*call)); }

  const Operator& called() const { return static_cast<const Operator&>(*op); }
  std::span<const kr_value> arguments() const { return {args, op->argument_count}; }

  kr_status invoke(const std::string& plugin, kr_closure closure) const {
    return enter_plugin(plugin,
                        [&] { return closure.function(closure.state, this, args, results); });
  }

  const kr_value* args;
  kr_value* results;

  // What the arguments say.
  kr_key_set keys = 0;
  bool fits_schema = true;
  bool mixed_devices = false;

  /// Whether the shape rule's results are wanted, or only its checks.
  bool allocates = false;
  /// What the choice fell on, until it has run. NULL when a wrapper claimed the operator.
  const Kernel* kernel = nullptr;
  kr_deleter release_prepared = nullptr;
  /// The handler that has the call now, if any.
  Visit* visit = nullptr;
};

/// Counts a level of nesting, and keeps keys off, while it lives.
class Nested {
 public:
  static constexpr uint32_t max_depth = 200;

  explicit Nested(kr_key_set suspend) : outer_(this_thread.suspended) {
    if (this_thread.depth == max_depth) [[unlikely]] {
      raise(KR_ERROR_RUNTIME, "calls nest more than ", max_depth,
            " deep: a handler or a decomposition calls itself without end");
    }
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
