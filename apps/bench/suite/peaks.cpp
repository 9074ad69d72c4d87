// bench_peaks THREADS
//
// Prints this machine's peak float32 operations a second, the bytes a second that it can read from
// memory, and the size of its last cache.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <thread>
#include <vector>

namespace {

#if defined(__AVX512F__)
constexpr size_t lanes = 16;
#elif defined(__AVX__)
constexpr size_t lanes = 8;
#else
constexpr size_t lanes = 4;
#endif
using Vector = float __attribute__((vector_size(lanes * sizeof(float))));

/// Keeps the compiler from working out what is computed from it, or dropping what is stored in it.
thread_local volatile float opaque = 0.5F;

/// Independent sums: enough to hide the latency of the multipliers, and few enough for registers.
constexpr size_t chains = 12;
constexpr size_t steps = 5'000'000;

void multiply_and_add() {
  std::array<Vector, chains> sums{};
  for (Vector& sum : sums) {
    sum += opaque;
  }
  const Vector factor = Vector{} + opaque;
  for (size_t step = 0; step < steps; ++step) {
#pragma GCC unroll chains
    for (Vector& sum : sums) {
      sum = sum * factor + factor;
    }
  }
  for (const Vector& sum : sums) {
    opaque = sum[0];
  }
}

/// Reads from several places at once. How many is fastest depends on the processor's prefetcher.
template <size_t streams>
void add_up(std::span<const Vector> memory) {
  constexpr size_t line = 64 / sizeof(Vector);
  std::array<Vector, streams> sums{};
  const size_t length = memory.size() / streams;
  for (size_t i = 0; i + line <= length; i += line) {
#pragma GCC unroll 8
    for (size_t stream = 0; stream < streams; ++stream) {
      // One load brings the whole cache line.
      sums[stream] += memory[stream * length + i];
    }
  }
  for (const Vector& sum : sums) {
    opaque = sum[0];
  }
}

/// The least seconds in which all the threads finish `work(thread)`.
template <class Work>
double best_time(size_t threads, int tries, const Work& work) {
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int i = 0; i < tries; ++i) {
    std::vector<std::jthread> team(threads);
    const auto start = std::chrono::steady_clock::now();
    for (size_t thread = 0; thread < threads; ++thread) {
      team[thread] = std::jthread(work, thread);
    }
    team.clear();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

double peak_flops(size_t threads) {
  const double seconds = best_time(threads, 20, [](size_t /*thread*/) { multiply_and_add(); });
  return 2.0 * lanes * chains * steps * threads / seconds;
}

double peak_bandwidth(size_t threads, size_t bytes) {
  const size_t share = bytes / sizeof(Vector) / threads;
  const std::vector<Vector> memory(share * threads, Vector{} + opaque);
  double seconds = 1e9;
  for (const auto read : {add_up<1>, add_up<2>, add_up<4>, add_up<8>}) {
    const auto read_share = [&](size_t thread) { read({&memory[thread * share], share}); };
    seconds = std::min(seconds, best_time(threads, 5, read_share));
  }
  return static_cast<double>(memory.size() * sizeof(Vector)) / seconds;
}

}  // namespace

int main(int argc, char** argv) {
  const long threads = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (threads < 1) {
    std::fprintf(stderr, "usage: %s THREADS\n", argv[0]);
    return 2;
  }
  const long cache = std::max({sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE), 0L});
  const long bytes = std::max(4 * cache, 512L << 20);
  std::printf("%g %g %ld\n", peak_flops(threads), peak_bandwidth(threads, bytes), cache);
}
