// The program that times a model, for any runtime: bench_model MODEL CASE THREADS [optimized]
//
// It answers in lines, which hosts.py reads:
//   as soon as it has the first result    the seconds that loading took, and the runtime's version
//   once it has warmed up                 how far its results are from those in CASE
//   for each number of seconds it reads   the nanoseconds of every call that it made in that time
#pragma once

#include <sys/prctl.h>

#include <chrono>
#include <csignal>
#include <cstdio>

#include "case_file.hpp"

using Clock = std::chrono::steady_clock;

struct HostOptions {
  std::string model;
  int threads = 1;
  /// Asks libtorch for optimize_for_inference.
  bool is_optimized = false;
};

/// By this call each runtime has compiled, packed and profiled whatever it will.
inline constexpr int checked_call = 4;
inline constexpr size_t max_calls_in_turn = 20'000;

template <class Runtime>
double error_of_next_call(Runtime& runtime, CaseFile& file) {
  const auto results = runtime.run();
  double error = 0;
  for (size_t i = 0, count = file.read_length(); i < count; ++i) {
    runtime.with_floats(results, i, [&](std::span<const float> floats) {
      error = std::max(error, file.error_of(floats));
    });
  }
  return error;
}

/// A call's time includes releasing its results, and one reading of the clock.
template <class Runtime>
void take_turn(Runtime& runtime, std::chrono::duration<double> length) {
  std::vector<float> nanoseconds;
  nanoseconds.reserve(max_calls_in_turn);
  const Clock::time_point start = Clock::now();
  Clock::time_point last = start;
  do {
    runtime.run();
    const Clock::time_point now = Clock::now();
    nanoseconds.push_back(std::chrono::duration<float, std::nano>(now - last).count());
    last = now;
  } while (last - start < length && nanoseconds.size() < max_calls_in_turn);
  for (const float time : nanoseconds) {
    std::printf("%.0f ", time);
  }
  std::printf("\n");
}

template <class Runtime>
void serve(const HostOptions& options, CaseFile file) {
  const Clock::time_point start = Clock::now();
  Runtime runtime(options);
  const std::chrono::duration<double> load_time = Clock::now() - start;
  for (size_t i = 0, count = file.read_length(); i < count; ++i) {
    runtime.add_input(file.read_input());
  }
  runtime.run();
  std::printf("%.9f %s\n", load_time.count(), Runtime::version().c_str());

  for (int call = 2; call < checked_call; ++call) {
    runtime.run();
  }
  std::printf("%g\n", error_of_next_call(runtime, file));

  for (std::array<char, 64> line{}; std::fgets(line.data(), line.size(), stdin) != nullptr;) {
    take_turn(runtime, std::chrono::duration<double>(std::stod(line.data())));
  }
}

template <class Runtime>
int host_main(int argc, char** argv) try {
  if (argc != 4 && argc != 5) {
    std::fprintf(stderr, "usage: %s MODEL CASE THREADS [optimized]\n", argv[0]);
    return 2;
  }
  // A host is kept stopped between its turns, and would otherwise outlive a suite that is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  serve<Runtime>({argv[1], std::stoi(argv[3]), argc == 5}, CaseFile(argv[2]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
