#include "thread_state.hpp"

#include <pthread.h>

#include <utility>

#include "dispatch/modes.hpp"
#include "tensor/block.hpp"

namespace keyrail::core {

constinit thread_local ThreadState this_thread;

namespace {

// A key's destructor runs after those of thread_local objects, which may still hold tensors.
void clean_up(void* /*unused*/) {
  ThreadState& thread = this_thread;
  drop_entered_modes();
  drop_spare_blocks();
  thread.last_error = nullptr;
  delete std::exchange(thread.stored_error, nullptr);
  thread.cleans_up = false;
}

}  // namespace

void clean_up_at_thread_exit() noexcept {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, clean_up);
    return made;
  }();
  if (!std::exchange(this_thread.cleans_up, true)) {
    pthread_setspecific(key, &this_thread);
    this_thread.spare_room = max_spare_blocks;
  }
}

kr_status settle_failure(kr_status status, uint32_t failures_before,
                         std::string_view plugin) noexcept {
  if (status != KR_FAILED) {
    fail(KR_ERROR_RUNTIME, "the plugin returned a number that is no status");
  } else if (this_thread.failures == failures_before) {
    fail(KR_ERROR_RUNTIME, "the plugin failed without saying why");
  }
  blame(plugin, "");
  return KR_FAILED;
}

}  // namespace keyrail::core
