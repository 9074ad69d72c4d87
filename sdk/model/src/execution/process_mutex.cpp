#include "process_mutex.hpp"

#include <pthread.h>

namespace keyrail::model {
namespace {

// The core counts them too, but its ABI does not tell.
uint32_t forks = 0;

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

}  // namespace

uint32_t fork_depth() { return forks; }

}  // namespace keyrail::model
