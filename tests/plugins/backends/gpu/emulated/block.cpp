#include "block.hpp"

#include <boost/context/fiber.hpp>
#include <keyrail/error.hpp>

#include <algorithm>
#include <array>

namespace keyrail::gpu::emulated {
namespace {

using boost::context::fiber;

enum class Stop { end, barrier, shuffle };

struct Thread {
  /// The thread's own while it is stopped, and the scheduler's while it runs.
  fiber other;
  Stop stop = Stop::end;
  uint32_t word = 0;
};

constexpr int max_threads = 1024;
constexpr size_t stack_bytes = size_t{64} << 10;

// Never destroyed, since that would unwind the fibers.
auto& threads = *new std::array<Thread, max_threads>();
void (*kernel_to_run)(const void*) = nullptr;
const void* arguments = nullptr;
bool is_on_fiber = false;
/// What each thread offered to the last shuffle that its warp completed.
std::array<uint32_t, max_threads> offers;
int lanes = 0;

[[noreturn]] void diverge() {
  fail(ErrorKind::device, "the threads of block ", current.block,
       " did not all meet the same barriers and shuffles");
}

void stop_at(Stop stop) {
  if (!is_on_fiber) {
    diverge();
  }
  Thread& thread = threads[current.thread];
  thread.stop = stop;
  thread.other = std::move(thread.other).resume();
}

// A fiber lasts for many blocks, as making one costs far more than most threads do.
Stop resume(int index) {
  Thread& thread = threads[index];
  if (!thread.other) {
    // Stacks of one size would all compete for the same lines of the cache.
    boost::context::fixedsize_stack stack(stack_bytes + 256);
    thread.other = fiber(std::allocator_arg, stack, [&thread](fiber&& scheduler) -> fiber {
      for (thread.other = std::move(scheduler);; stop_at(Stop::end)) {
        kernel_to_run(arguments);
      }
    });
  }
  current.thread = index;
  is_on_fiber = true;
  thread.other = std::move(thread.other).resume();
  is_on_fiber = false;
  return thread.stop;
}

// Takes the warp that starts at thread `first` to the next barrier, or to its end. That thread has
// made its first step already, to `stop`.
Stop finish_step_of_warp(int first, Stop stop) {
  for (;; stop = resume(first)) {
    for (int index = first + 1; index < first + lanes; ++index) {
      if (resume(index) != stop) {
        diverge();
      }
    }
    if (stop != Stop::shuffle) {
      return stop;
    }
    for (int index = first; index < first + lanes; ++index) {
      offers[index] = threads[index].word;
    }
  }
}

void run_block() {
  Stop stop = resume(0);
  // If the first thread never waited, no other may, and they need no fibers.
  if (stop == Stop::end) {
    for (current.thread = 1; current.thread < current.threads; ++current.thread) {
      kernel_to_run(arguments);
    }
    return;
  }
  for (;; stop = resume(0)) {
    stop = finish_step_of_warp(0, stop);
    for (int first = lanes; first < current.threads; first += lanes) {
      if (finish_step_of_warp(first, resume(first)) != stop) {
        diverge();
      }
    }
    if (stop == Stop::end) {
      return;
    }
  }
}

// Unwinds the threads that a failed block left waiting.
void abandon_block() {
  for (Thread& thread : threads) {
    thread = {};
  }
}

}  // namespace

void run(const void* kernel, runtime::Grid grid, const void* args, int warp_size) {
  constexpr uint32_t max_parts = 65535;
  if (grid.threads > max_threads || grid.threads % warp_size != 0 || grid.parts > max_parts) {
    fail(ErrorKind::device, "a GPU cannot launch ", grid.parts, " parts of blocks of ",
         grid.threads, " threads");
  }
  kernel_to_run = reinterpret_cast<void (*)(const void*)>(const_cast<void*>(kernel));
  arguments = args;
  lanes = warp_size;
  current.threads = static_cast<int>(grid.threads);
  try {
    // Last first, since no kernel may count on an order.
    for (current.part = static_cast<int>(grid.parts); current.part-- > 0;) {
      for (current.block = grid.blocks; current.block-- > 0;) {
        run_block();
      }
    }
  } catch (const Error&) {
    abandon_block();
    throw;
  }
}

void sync_block() { stop_at(Stop::barrier); }

uint32_t shuffle_word(uint32_t word, int lane) {
  threads[current.thread].word = word;
  stop_at(Stop::shuffle);
  return offers[(current.thread & -lanes) + (lane & (lanes - 1))];
}

}  // namespace keyrail::gpu::emulated
