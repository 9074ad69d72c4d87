#include "registry/lock.hpp"

#include <pthread.h>

#include <memory>

namespace keyrail::core {
namespace {

std::recursive_mutex mutex;

// A fork waits for the registry to be whole. The child's thread has a new identity, so it could not
// unlock the mutex, and gets a new one.
[[gnu::constructor]] void guard_against_forks() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { std::construct_at(&mutex); });
}

}  // namespace

RegistryLock::RegistryLock() : lock_(mutex) {}

}  // namespace keyrail::core
