#include "registry/lock.hpp"

#include <pthread.h>

#include <memory>

namespace keyrail::core {
namespace {

std::recursive_mutex mutex;
uint32_t forks = 0;

// A fork waits for the registry to be whole. The child's thread has a new identity, so it could not
// unlock the mutex, and gets a new one.
[[gnu::constructor]] void guard_against_forks() {
  const auto in_child = [] {
    std::construct_at(&mutex);
    ++forks;
  };
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, in_child);
}

}  // namespace

RegistryLock::RegistryLock() : lock_(mutex) {}

uint32_t fork_depth() { return forks; }

}  // namespace keyrail::core
