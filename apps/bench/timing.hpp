// How both sides time a piece of work.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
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

/// Makes those runs, and reports the seconds that the first took, and the slowest of the rest.
template <class Work>
void warm_up(const Work& work) {
  std::array<std::chrono::duration<double>, warm_up_runs> times{};
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::steady_clock::now() - start;
  }
  const auto slowest = *std::max_element(times.begin() + 1, times.end());
  benchmark::AddCustomContext("first_call", std::to_string(times[0].count()));
  benchmark::AddCustomContext("next_calls", std::to_string(slowest.count()));
}
