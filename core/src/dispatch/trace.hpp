// Note [Tracing]
// A thread that is traced carries a key, so its calls leave the shortcut and take the whole path,
// where each step reports itself. Other threads pay one test of a bit, and only on that path.
#pragma once

#include <keyrail/inspect.h>

#include "dispatch/frame.hpp"

namespace keyrail::core {

inline constexpr kr_key_set key_traced = UINT64_C(1) << 6;

inline bool is_traced() { return (this_thread.keys & key_traced) != 0; }

void set_tracer(kr_step_visitor visit, void* user) noexcept;

// Each is called only while the thread is traced.
[[gnu::cold]] void trace_mode(const Context& call, const kr_mode& mode) noexcept;
[[gnu::cold]] void trace_handler(const Context& call, kr_key_set step, const std::string& plugin);
[[gnu::cold]] void trace_shape_rule(const Context& call);
[[gnu::cold]] void trace_passed_over(const Context& call, const Kernel& kernel);
[[gnu::cold]] void trace_formula(const Context& call, const kr_closure& formula);
[[gnu::cold]] void trace_kernel(const Context& call, const Kernel& kernel);

}  // namespace keyrail::core
