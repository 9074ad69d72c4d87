// What a call has to do, judged from its shapes alone.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail::profiler {

struct Work {
  /// A multiplication with an addition counts as two. 0 for an operator that has no formula here.
  int64_t flops = 0;
  /// Of the arguments and results, each element once.
  int64_t bytes = 0;
};

Work work_of(const Call& call, const Results& results);

}  // namespace keyrail::profiler
