// The threads that help one calling thread. Between the kernels of a model they wait by spinning,
// so that handing them work takes no system call.
#pragma once

#include <cstdint>

namespace keyrail::cpu {

/// Work in `shares * pieces` numbered pieces. Each thread starts on a share of its own, so that it
/// meets the same data on every run, and then takes what the others have not yet begun.
struct Job {
  /// May not throw.
  void (*run)(const void* state, int64_t piece);
  const void* state;
  int shares;
  int pieces;
};

/// Returns when every piece is done. The caller does them all if no helper comes in time.
void run_with_team(const Job& job);

/// False within a job, in a forked child, and on a thread that is ending.
bool can_have_team();

}  // namespace keyrail::cpu
