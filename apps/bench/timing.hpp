// How both sides time a piece of work.
#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <thread>

/// The result of `work()` is destroyed within the time that is measured.
template <class Work>
void time_work(benchmark::State& state, const Work& work) {
  for ([[maybe_unused]] auto iteration : state) {
    auto result = work();
    benchmark::DoNotOptimize(result);
  }
}

template <class Timer>
void register_timer(const char* name, const Timer& timer) {
  benchmark::RegisterBenchmark(name, timer)->UseRealTime()->MinTime(0.3);
}

template <class Work>
void add_benchmark(const char* name, const Work& work) {
  register_timer(name, [work](benchmark::State& state) { time_work(state, work); });
}

/// Also times it as "threaded_NAME", in a process that has had a second thread: from then on,
/// counting references takes locked instructions.
template <class Work>
void add_with_threads_too(const std::string& name, const Work& work) {
  add_benchmark(name.c_str(), work);
  register_timer(("threaded_" + name).c_str(), [work](benchmark::State& state) {
    std::thread([] {}).join();
    time_work(state, work);
  });
}

/// Enough for each side to compile, pack and profile whatever it will.
inline constexpr int warm_up_runs = 4;
