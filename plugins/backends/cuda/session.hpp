#pragma once

#include "engines/queue.hpp"
#include "plan_cache.hpp"

namespace keyrail::cuda {

/// What one library keeps for one device. Calls take turns, which lasts only as long as queueing.
template <class Handle, class Problem, class Plan>
struct Session {
  /// Never destroyed: the library may be gone by then.
  static Session& of(const gpu::Queue& queue) {
    static auto* const sessions = new std::vector<Session>(gpu::Gpu::all().size());
    return (*sessions)[queue.device().index()];
  }

  std::mutex mutex;
  Handle handle = nullptr;
  PlanCache<Problem, Plan> plans;
};

}  // namespace keyrail::cuda
