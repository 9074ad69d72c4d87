// How both sides time a piece of work.
#pragma once

#include <benchmark/benchmark.h>

/// The result of `work()` is destroyed within the time that is measured.
template <class Work>
void add_benchmark(const char* name, const Work& work) {
  const auto time = [work](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      auto result = work();
      benchmark::DoNotOptimize(result);
    }
  };
  benchmark::RegisterBenchmark(name, time)->UseRealTime()->MinTime(0.3);
}

/// Enough for each side to compile, pack and profile whatever it will.
inline constexpr int warm_up_runs = 4;
