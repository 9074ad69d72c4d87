#include "team.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace keyrail::cpu {
namespace {

using namespace std::chrono_literals;

// A waiting thread spins, then offers its processor to others, and at last sleeps.
constexpr auto time_to_spin = 100us;
constexpr auto time_to_sleep = 2ms;

// A child has none of its parent's helpers.
bool is_forked_child = false;
[[maybe_unused]] const int fork_watch =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

thread_local bool works_alone = false;

void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// False if it is time to sleep.
template <class IsReady>
bool spin_until(const IsReady& is_ready) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point start;;) {
    for (int i = 0; i < 64; ++i) {
      if (is_ready()) {
        return true;
      }
      relax();
    }
    const Clock::time_point now = Clock::now();
    start = start == Clock::time_point() ? now : start;
    if (now - start > time_to_sleep) {
      return false;
    }
    if (now - start > time_to_spin) {
      std::this_thread::yield();
    }
  }
}

// One thread's place in a team. The first place is the caller's, which uses only `next_piece`.
struct alignas(128) Member {
  enum State { idle, asleep, offered, working, dismissed };

  // All that a hand-over touches is in this cache line.
  std::atomic<State> state = idle;
  std::atomic<int> next_piece = 0;
  Job job{};

  alignas(64) std::mutex mutex;
  std::condition_variable alarm;
  std::thread thread;

  void tell(State news) {
    if (state.exchange(news) == asleep) {
      const std::lock_guard lock(mutex);
      alarm.notify_one();
    }
  }

  bool change(State from, State to) { return state.compare_exchange_strong(from, to); }
};

class Team {
 public:
  Team() { members_.push_back(std::make_unique<Member>()); }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    works_alone = true;
    for (size_t i = 1; i < members_.size(); ++i) {
      if (is_forked_child) {
        static_cast<void>(members_[i].release());  // NOLINT(bugprone-unused-return-value)
      } else if (members_[i]->thread.joinable()) {
        members_[i]->tell(Member::dismissed);
        members_[i]->thread.join();
      }
    }
  }

  void run(const Job& job) {
    while (std::ssize(members_) < job.shares) {
      add_helper();
    }
    for (int i = 0; i < job.shares; ++i) {
      members_[i]->next_piece.store(0, std::memory_order_relaxed);
    }
    for (int i = 1; i < job.shares; ++i) {
      members_[i]->job = job;
      members_[i]->tell(Member::offered);
    }
    works_alone = true;
    work(job, 0);
    works_alone = false;
    for (int i = 1; i < job.shares; ++i) {
      Member& helper = *members_[i];
      const auto is_done = [&] { return helper.state != Member::working; };
      if (helper.state != Member::offered || !helper.change(Member::offered, Member::idle)) {
        while (!spin_until(is_done)) {
        }
      }
    }
  }

 private:
  // Helpers read `members_` only within a job, and so never while it grows.
  void add_helper() {
    const auto index = static_cast<int>(members_.size());
    Member& helper = *members_.emplace_back(std::make_unique<Member>());
    try {
      helper.thread = std::thread([this, &helper, index] { serve(helper, index); });
    } catch (const std::system_error&) {
      // The others will take its share of each job.
    }
  }

  void serve(Member& self, int index) const {
    works_alone = true;
    while (self.state != Member::dismissed) {
      if (!spin_until([&] { return self.state != Member::idle; })) {
        std::unique_lock lock(self.mutex);
        if (self.change(Member::idle, Member::asleep)) {
          self.alarm.wait(lock, [&] { return self.state != Member::asleep; });
        }
      } else if (self.change(Member::offered, Member::working)) {
        work(self.job, index);
        self.state.store(Member::idle, std::memory_order_release);
      }
    }
  }

  void work(const Job& job, int own_share) const {
    for (int i = 0; i < job.shares; ++i) {
      const int share = (own_share + i) % job.shares;
      std::atomic<int>& next = members_[share]->next_piece;
      while (next.load(std::memory_order_relaxed) < job.pieces) {
        if (const int piece = next.fetch_add(1, std::memory_order_relaxed); piece < job.pieces) {
          job.run(job.state, int64_t{share} * job.pieces + piece);
        }
      }
    }
  }

  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace

void run_with_team(const Job& job) {
  thread_local Team team;
  team.run(job);
}

bool can_have_team() { return !is_forked_child && !works_alone; }

}  // namespace keyrail::cpu
