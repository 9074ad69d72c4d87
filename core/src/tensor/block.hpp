// Note [One block]
// A tensor, its storage and up to 64 bytes of host data share one block, and each thread keeps
// spare blocks, so a small tensor costs no call to an allocator. A view uses only the first part,
// and a bare storage only the second. The block is freed with its storage if it has one, so a
// tensor holds a reference to the storage in its own block for as long as it lives.
#pragma once

#include <keyrail/keyrail.h>

#include <cstddef>
#include <new>

#include "tensor/attachments.hpp"
#include "thread_state.hpp"

namespace keyrail::core {

struct Backend;

inline constexpr uint32_t max_inline_dims = 6;

// In both objects the public struct comes first, so a pointer to one is a pointer to the other.
struct TensorObject {
  kr_tensor face;
  Attachments attachments;
  bool block_has_storage;
  /// Sizes, then strides. More dimensions go to the heap.
  int64_t inline_dims[2 * max_inline_dims];
};

struct StorageObject {
  kr_storage face;
  uint64_t references;
  Attachments attachments;
  /// Who frees the buffer: this backend on this stream, else `release(owner)`, else nobody.
  const Backend* allocator;
  kr_stream stream;
  kr_deleter release;
  void* owner;
};

struct Block {
  TensorObject tensor;
  StorageObject storage;
  alignas(64) std::byte data[64];
};

struct SpareBlock {
  SpareBlock* next;
};

// AddressSanitizer must see each block come and go.
#ifdef __SANITIZE_ADDRESS__
inline constexpr uint32_t max_spare_blocks = 0;
#else
inline constexpr uint32_t max_spare_blocks = 256;
#endif

inline TensorObject& object_of(kr_tensor* tensor) {
  return *reinterpret_cast<TensorObject*>(tensor);
}
inline StorageObject& object_of(kr_storage* storage) {
  return *reinterpret_cast<StorageObject*>(storage);
}
inline Block* block_of(kr_tensor* tensor) { return reinterpret_cast<Block*>(tensor); }
inline Block* block_of(kr_storage* storage) {
  return reinterpret_cast<Block*>(reinterpret_cast<std::byte*>(storage) - offsetof(Block, storage));
}

inline Block* new_block() {
  ThreadState& thread = this_thread;
  SpareBlock* spare = thread.spare_blocks;
  if (spare == nullptr) [[unlikely]] {
    clean_up_at_thread_exit();
    return new Block;
  }
  thread.spare_blocks = spare->next;
  ++thread.spare_room;
  return new (spare) Block;
}

inline void free_block(Block* block) noexcept {
  ThreadState& thread = this_thread;
  if (thread.spare_room == 0) [[unlikely]] {
    delete block;
    return;
  }
  --thread.spare_room;
  thread.spare_blocks = new (block) SpareBlock{thread.spare_blocks};
}

inline void drop_spare_blocks() noexcept {
  ThreadState& thread = this_thread;
  while (thread.spare_blocks != nullptr) {
    delete new_block();
  }
  thread.spare_room = 0;
}

/// Whether that was the last. A sole holder races with nobody, and skips the locked instruction.
inline bool drop_reference(uint64_t& references) noexcept {
  if (__atomic_load_n(&references, __ATOMIC_ACQUIRE) == 1) {
    return true;
  }
  return (KR_ONLY_THREAD ? --references : __atomic_sub_fetch(&references, 1, __ATOMIC_ACQ_REL)) ==
         0;
}

}  // namespace keyrail::core
