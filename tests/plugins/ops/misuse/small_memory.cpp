#include "small_memory.hpp"

#include <sys/resource.h>

#include <cstdlib>
#include <new>

#ifdef __SANITIZE_ADDRESS__

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=32:print_legend=0:"
         "malloc_context_size=6:alloc_dealloc_mismatch=0";
}

// The sanitizer's own would end the process instead of throwing.
[[gnu::visibility("default")]] void* operator new(size_t size) {
  void* block = std::malloc(size);
  return block != nullptr ? block : throw std::bad_alloc();
}

// The sanitizer needs terabytes of addresses, so its options set the bound.
void keep_memory_small() {}

#else

void keep_memory_small() {
  constexpr rlim_t bytes = rlim_t{256} << 20;
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_DATA, &limit);
}

#endif
