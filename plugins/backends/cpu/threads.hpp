// How a kernel spreads its work over threads, within the limit that its call's scope sets.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail::cpu {

/// About how many cheap steps, such as additions of two floats, repay the waking of a thread.
inline constexpr int64_t work_per_thread = int64_t{1} << 15;

/// The `grain` for items that each cost `work` such steps.
inline int64_t grain_for(int64_t work) {
  return work >= work_per_thread ? 1 : work_per_thread / (work > 0 ? work : 1);
}

/// OMP_NUM_THREADS, or else the processors that this process's affinity and quota allow.
int default_thread_count();

/// The most threads that the call may use: 1 in a forked child and inside a parallel region.
int thread_count(const Call& call);

namespace detail {
using RangeFunction = void (*)(const void* body, int64_t begin, int64_t end);
void split_range(const Call& call, int64_t count, int64_t grain, int pieces_each, RangeFunction run,
                 const void* body);
}  // namespace detail

/// For a body that costs little to start. A thread that falls behind is then helped by the others.
inline constexpr int many_pieces = 8;

/// Covers [0, count) with calls of `body(begin, end)`, at most `pieces_each` for each thread, and
/// each of at least `grain` items. If bodies throw, the exception of the earliest is rethrown.
template <class Body>
void parallel_for(const Call& call, int64_t count, int64_t grain, const Body& body,
                  int pieces_each = 1) {
  if (count > 0) {
    const auto run = [](const void* erased, int64_t begin, int64_t end) {
      (*static_cast<const Body*>(erased))(begin, end);
    };
    detail::split_range(call, count, grain, pieces_each, run, &body);
  }
}

}  // namespace keyrail::cpu
