#include "threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>

namespace keyrail::cpu {
namespace {

// libgomp hangs in a forked child, waiting for the parent's threads.
bool is_forked_child = false;
[[maybe_unused]] const int fork_watch =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

// A container often sees every processor of its machine but may use only the time of a few.
int processors_within_quota(int processors) {
  std::FILE* const file = std::fopen("/sys/fs/cgroup/cpu.max", "re");
  if (file == nullptr) {
    return processors;
  }
  long quota = 0;
  long period = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote these
  const bool is_limited = std::fscanf(file, "%ld %ld", &quota, &period) == 2 && period > 0;
  std::fclose(file);
  return is_limited
             ? static_cast<int>(std::clamp<long>((quota + period - 1) / period, 1, processors))
             : processors;
}

int find_default_thread_count() {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) {
    return omp_get_max_threads();
  }
  return processors_within_quota(omp_get_num_procs());
}

}  // namespace

int default_thread_count() {
  static const int count = find_default_thread_count();
  return count;
}

int thread_count(const Call& call) {
  const uint32_t asked = call.scope().threads;
  if (asked == 1 || is_forked_child || omp_in_parallel() != 0) {
    return 1;
  }
  // More threads than processors only wait for one another, and libgomp aborts if it cannot start
  // one.
  static const uint32_t most = std::max(omp_get_num_procs(), default_thread_count());
  return asked == 0 ? default_thread_count() : static_cast<int>(std::min(asked, most));
}

void detail::split_range(const Call& call, int64_t count, int64_t grain, RangeFunction run,
                         const void* body) {
  const int threads = count / 2 < grain ? 1 : thread_count(call);
  if (threads == 1) {
    run(body, 0, count);
    return;
  }

  std::exception_ptr failure;
  int64_t failed_part = threads;
  // The team is always whole: libgomp ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(threads)
  {
    const int64_t parts =
        std::min<int64_t>(omp_get_num_threads(), count / std::max<int64_t>(grain, 1));
    const int64_t part = omp_get_thread_num();
    const auto start_of = [&](int64_t i) {
      return i * (count / parts) + std::min(i, count % parts);
    };
    try {
      if (part < parts) {
        run(body, start_of(part), start_of(part + 1));
      }
    } catch (...) {
#pragma omp critical(keyrail_cpu_failure)
      if (part < failed_part) {
        failed_part = part;
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace keyrail::cpu
