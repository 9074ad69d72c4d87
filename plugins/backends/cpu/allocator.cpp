#include "allocator.hpp"

#include <keyrail/error.hpp>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <utility>

// Null unless the process runs under AddressSanitizer, which must see each block's size and life.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_init();

namespace keyrail::cpu {
namespace {

constexpr uint64_t alignment = 64;
constexpr uint64_t huge_page = uint64_t{2} << 20;
constexpr uint64_t most_cached_bytes = uint64_t{1} << 30;

// Each doubling of size is cut into four classes, so a block is at most a quarter too large.
struct SizeClass {
  explicit SizeClass(uint64_t wanted) {
    const uint64_t last_byte = std::max(wanted, alignment) - 1;
    const auto step_bits = static_cast<size_t>(std::bit_width(last_byte)) - 3;
    const uint64_t steps = last_byte >> step_bits;
    index = 4 * step_bits + (steps - 4);
    nbytes = (steps + 1) << step_bits;
  }

  static constexpr size_t count = 4 * std::bit_width(most_cached_bytes);

  size_t index;
  uint64_t nbytes;
};

void* system_allocate(uint64_t nbytes) {
  const bool is_large = nbytes >= 2 * huge_page;
  void* block = nullptr;
  if (nbytes > PTRDIFF_MAX ||
      posix_memalign(&block, is_large ? huge_page : alignment, nbytes) != 0) {
    return nullptr;
  }
#ifdef MADV_HUGEPAGE
  if (is_large) {
    madvise(block, nbytes, MADV_HUGEPAGE);
  }
#endif
  return block;
}

class BlockCache {
 public:
  /// Never destroyed, since tensors may be freed after main() has returned.
  static BlockCache& instance() {
    static auto* const cache = new BlockCache();
    return *cache;
  }

  bool takes(uint64_t nbytes) const { return __asan_init == nullptr && nbytes <= limit_ / 2; }

  void* take(SizeClass size) {
    const std::lock_guard lock(mutex_);
    FreeBlock* const block = lists_[size.index];
    if (block != nullptr) {
      lists_[size.index] = block->next;
      cached_bytes_ -= size.nbytes;
    }
    return block;
  }

  void put(void* block, SizeClass size) {
    const std::lock_guard lock(mutex_);
    // Starting afresh rids the cache of the sizes that nobody asks for any more.
    if (cached_bytes_ + size.nbytes > limit_) {
      release_blocks();
    }
    lists_[size.index] = new (block) FreeBlock{lists_[size.index]};
    cached_bytes_ += size.nbytes;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    release_blocks();
  }

 private:
  struct FreeBlock {
    FreeBlock* next;
  };

  BlockCache() {
    // A child must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  void release_blocks() {
    for (FreeBlock*& list : lists_) {
      while (list != nullptr) {
        std::free(std::exchange(list, list->next));
      }
    }
    cached_bytes_ = 0;
  }

  const uint64_t limit_ = std::min(most_cached_bytes, physical_memory() / 16);
  std::mutex mutex_;
  std::array<FreeBlock*, SizeClass::count> lists_{};
  uint64_t cached_bytes_ = 0;
};

uint64_t round_up(uint64_t count, uint64_t step) { return (count + step - 1) / step * step; }

// Address space that is handed out once, from its start. Only the part in use takes memory.
class Region {
 public:
  explicit Region(uint64_t nbytes)
      : length_(nbytes + 2 * huge_page),
        start_(mmap(nullptr, length_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ != MAP_FAILED) {
      next_ = round_up(reinterpret_cast<uintptr_t>(start_), huge_page);
      end_ = next_ + nbytes;
#ifdef MADV_HUGEPAGE
      madvise(start_, length_, MADV_HUGEPAGE);
#endif
    }
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() {
    if (start_ != MAP_FAILED) {
      munmap(start_, length_);
    }
  }

  bool has_room(uint64_t nbytes) const { return nbytes <= end_ - next_; }

  void* take(uint64_t nbytes) {
    return reinterpret_cast<void*>(std::exchange(next_, next_ + nbytes));
  }

  /// Returns the pages that lie wholly within a block to the system.
  static void release(void* block, size_t nbytes) {
    const auto page = static_cast<size_t>(getpagesize());
    if (std::align(page, page, block, nbytes) != nullptr) {
      madvise(block, nbytes / page * page, MADV_DONTNEED);
    }
  }

 private:
  uint64_t length_;
  void* start_;
  uintptr_t next_ = 0;
  uintptr_t end_ = 0;
};

// A thread may still compute after its variables are destroyed, as the main one does in atexit.
thread_local bool thread_is_ending = false;

struct ThreadsRegion {
  ~ThreadsRegion() { thread_is_ending = true; }

  std::weak_ptr<Region> region;
};

}  // namespace

void* allocate_block(uint64_t nbytes) {
  BlockCache& cache = BlockCache::instance();
  uint64_t rounded = nbytes;
  if (cache.takes(nbytes)) {
    const SizeClass size(nbytes);
    if (void* const reused = cache.take(size)) {
      return reused;
    }
    rounded = size.nbytes;
  }

  void* block = system_allocate(rounded);
  if (block == nullptr) {
    cache.clear();
    block = system_allocate(rounded);
  }
  if (block == nullptr) {
    fail(ErrorKind::memory, "out of memory on cpu: the system refused ", nbytes, " bytes (",
         nbytes >> 20, " MiB; this machine has ", physical_memory() >> 20,
         " MiB). Use a smaller input or batch");
  }
  return block;
}

void free_block(void* block, uint64_t nbytes) noexcept {
  BlockCache& cache = BlockCache::instance();
  if (cache.takes(nbytes)) {
    cache.put(block, SizeClass(nbytes));
  } else {
    std::free(block);
  }
}

std::shared_ptr<void> allocate_shared(uint64_t nbytes) {
  return {allocate_block(nbytes), [nbytes](void* block) { free_block(block, nbytes); }};
}

std::shared_ptr<void> allocate_lasting(uint64_t nbytes) {
  // A model whose blocks are all this small is not worth a huge page.
  constexpr uint64_t least = uint64_t{64} << 10;
  constexpr uint64_t region_bytes = 64 * huge_page;
  if (nbytes < least || nbytes > physical_memory() || thread_is_ending || __asan_init != nullptr) {
    return allocate_shared(nbytes);
  }
  nbytes = round_up(nbytes, alignment);
  thread_local ThreadsRegion current;
  std::shared_ptr<Region> region = current.region.lock();
  if (!region || !region->has_room(nbytes)) {
    region = std::make_shared<Region>(std::max(nbytes, region_bytes));
    if (!region->has_room(nbytes)) {
      return allocate_shared(nbytes);
    }
    current.region = region;
  }
  return {region->take(nbytes), [region, nbytes](void* block) { Region::release(block, nbytes); }};
}

uint64_t physical_memory() {
  const long pages = sysconf(_SC_PHYS_PAGES);
  return pages > 0 ? static_cast<uint64_t>(pages) * static_cast<uint64_t>(getpagesize()) : 0;
}

}  // namespace keyrail::cpu
