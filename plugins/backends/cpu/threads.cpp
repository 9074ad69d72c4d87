#include "threads.hpp"

#include <sched.h>
#include <keyrail/api.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>

#include "team.hpp"

// Null unless the host uses OpenMP.
extern "C" [[gnu::weak, gnu::visibility("default")]] int omp_in_parallel();

namespace keyrail::cpu {
namespace {

int processor_count() {
  cpu_set_t allowed;
  const bool is_known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
  return std::max<int>(is_known ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency(), 1);
}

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
  constexpr long most_threads = 1024;
  const char* const setting = api().setting("OMP_NUM_THREADS");
  const long asked = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return asked > 0 ? static_cast<int>(std::min(asked, most_threads))
                   : processors_within_quota(processor_count());
}

// A range in equal pieces, which keeps the exception of the earliest that fails.
struct Pieces {
  static void run(const void* state, int64_t piece) {
    const auto& self = *static_cast<const Pieces*>(state);
    try {
      self.function(self.body, self.start_of(piece), self.start_of(piece + 1));
    } catch (...) {
      const std::lock_guard lock(self.mutex);
      if (!self.failure || piece < self.failed_piece) {
        self.failed_piece = piece;
        self.failure = std::current_exception();
      }
    }
  }

  int64_t start_of(int64_t piece) const {
    return piece * (length / count) + piece * (length % count) / count;
  }

  detail::RangeFunction function;
  const void* body;
  int64_t length;
  int64_t count;
  mutable std::mutex mutex = {};
  mutable std::exception_ptr failure = {};
  mutable int64_t failed_piece = 0;
};

}  // namespace

int default_thread_count() {
  static const int count = find_default_thread_count();
  return count;
}

int thread_count(const Call& call) {
  const uint32_t asked = call.scope().threads;
  if (asked == 1 || !can_have_team() || (omp_in_parallel != nullptr && omp_in_parallel() != 0)) {
    return 1;
  }
  // More threads than processors only wait for one another.
  static const uint32_t most = std::max(processor_count(), default_thread_count());
  return asked == 0 ? default_thread_count() : static_cast<int>(std::min(asked, most));
}

void detail::split_range(const Call& call, int64_t count, int64_t grain, int pieces_each,
                         RangeFunction run, const void* body) {
  const int threads = count / 2 < grain ? 1 : thread_count(call);
  const int64_t most = threads == 1 ? 1 : count / std::max<int64_t>(grain, 1);
  if (most == 1) {
    run(body, 0, count);
    return;
  }
  const auto shares = static_cast<int>(std::min<int64_t>(threads, most));
  const auto each = static_cast<int>(std::min<int64_t>(pieces_each, most / shares));
  const Pieces pieces{run, body, count, int64_t{shares} * each};
  run_with_team({Pieces::run, &pieces, shares, each});
  if (pieces.failure) {
    std::rethrow_exception(pieces.failure);
  }
}

}  // namespace keyrail::cpu
