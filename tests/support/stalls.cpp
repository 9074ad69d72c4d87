#include "stalls.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/types.h>

#include <cerrno>

namespace {

thread_local Stalls counted;

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

Stalls stalls_in(const std::function<void()>& body) {
  counted = {};
  body();
  return counted;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): these are the C library's names.
#pragma GCC visibility push(default)
extern "C" {

// dlsym itself may allocate, so these go by the allocator's second names.
void* __libc_malloc(size_t nbytes);
void* __libc_calloc(size_t count, size_t nbytes);
void* __libc_realloc(void* block, size_t nbytes);
void* __libc_memalign(size_t alignment, size_t nbytes);

void* malloc(size_t nbytes) noexcept {
  ++counted.allocations;
  return __libc_malloc(nbytes);
}

void* calloc(size_t count, size_t nbytes) noexcept {
  ++counted.allocations;
  return __libc_calloc(count, nbytes);
}

void* realloc(void* block, size_t nbytes) noexcept {
  ++counted.allocations;
  return __libc_realloc(block, nbytes);
}

void* aligned_alloc(size_t alignment, size_t nbytes) noexcept {
  ++counted.allocations;
  return __libc_memalign(alignment, nbytes);
}

int posix_memalign(void** block, size_t alignment, size_t nbytes) noexcept {
  *block = aligned_alloc(alignment, nbytes);
  return *block != nullptr ? 0 : ENOMEM;
}

void* mmap(void* address, size_t nbytes, int access, int flags, int file, off_t offset) noexcept {
  static auto* const real = next<decltype(mmap)>("mmap");
  ++counted.allocations;
  return real(address, nbytes, access, flags, file, offset);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static auto* const real = next<int(pthread_mutex_t*)>("pthread_mutex_lock");
  ++counted.locks;
  return real(mutex);
}

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  static auto* const real = next<int(pthread_rwlock_t*)>("pthread_rwlock_rdlock");
  ++counted.locks;
  return real(lock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  static auto* const real = next<int(pthread_rwlock_t*)>("pthread_rwlock_wrlock");
  ++counted.locks;
  return real(lock);
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-*)
