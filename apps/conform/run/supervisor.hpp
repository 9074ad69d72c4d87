#pragma once

#include "child_process.hpp"
#include "run/plan.hpp"

namespace keyrail::conform {

/// Gives each step its verdict, and calls `finished` with its position. The steps run in a child
/// process. If that crashes or hangs the step fails, and another child goes on from the next.
void run_plan(const Options& options, Plan& plan, const std::function<void(size_t)>& finished);

/// For a child that ended before its device was up.
[[noreturn]] void fail_to_start(const cli::ChildOutcome& outcome);

}  // namespace keyrail::conform
