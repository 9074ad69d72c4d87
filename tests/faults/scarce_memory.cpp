#include "scarce_memory.hpp"

#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace {

thread_local ScarceMemory* current = nullptr;
std::atomic<int64_t> live = 0;

void* allocate(size_t nbytes, size_t alignment) noexcept {
  return current == nullptr || current->grants() ? memalign(alignment, nbytes) : nullptr;
}

constexpr std::align_val_t usual{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

void* try_new(size_t nbytes, std::align_val_t alignment = usual) noexcept {
  void* const block = allocate(nbytes, static_cast<size_t>(alignment));
  live += block != nullptr ? 1 : 0;
  return block;
}

void* must_new(size_t nbytes, std::align_val_t alignment = usual) {
  void* const block = try_new(nbytes, alignment);
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  return block;
}

void release(void* block) noexcept {
  live -= block != nullptr ? 1 : 0;
  std::free(block);
}

}  // namespace

ScarceMemory::ScarceMemory(uint64_t first_to_fail, uint64_t last_to_fail)
    : first_to_fail_(first_to_fail), last_to_fail_(last_to_fail) {
  current = this;
}

ScarceMemory::~ScarceMemory() { current = nullptr; }

int64_t live_blocks() { return live; }

// A sanitizer has its own of every form, so none can be left to call another.
// NOLINTBEGIN(readability-*)
using Alignment = std::align_val_t;
using NoThrow = const std::nothrow_t&;

void* operator new(size_t n) { return must_new(n); }
void* operator new[](size_t n) { return must_new(n); }
void* operator new(size_t n, Alignment a) { return must_new(n, a); }
void* operator new[](size_t n, Alignment a) { return must_new(n, a); }
void* operator new(size_t n, NoThrow) noexcept { return try_new(n); }
void* operator new[](size_t n, NoThrow) noexcept { return try_new(n); }
void* operator new(size_t n, Alignment a, NoThrow) noexcept { return try_new(n, a); }
void* operator new[](size_t n, Alignment a, NoThrow) noexcept { return try_new(n, a); }

void operator delete(void* block) noexcept { release(block); }
void operator delete[](void* block) noexcept { release(block); }
void operator delete(void* block, size_t) noexcept { release(block); }
void operator delete[](void* block, size_t) noexcept { release(block); }
void operator delete(void* block, Alignment) noexcept { release(block); }
void operator delete[](void* block, Alignment) noexcept { release(block); }
void operator delete(void* block, size_t, Alignment) noexcept { release(block); }
void operator delete[](void* block, size_t, Alignment) noexcept { release(block); }

extern "C" [[gnu::visibility("default")]] int posix_memalign(void** block, size_t alignment,
                                                             size_t nbytes) noexcept {
  *block = allocate(nbytes, alignment);
  return *block != nullptr ? 0 : ENOMEM;
}
// NOLINTEND(readability-*)
