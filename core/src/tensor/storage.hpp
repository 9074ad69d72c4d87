#pragma once

#include <memory>

#include "registry/published.hpp"
#include "tensor/block.hpp"

namespace keyrail::core {

inline void start_storage(StorageObject& storage, kr_device device, void* handle, uint64_t nbytes,
                          uint32_t flags) {
  storage.face = {sizeof(kr_storage), flags, handle, nbytes, 0, device, 0};
  storage.references = 1;
  storage.allocator = nullptr;
  storage.release = nullptr;
}

void allocate_buffer(StorageObject& storage, const Backend& backend);

/// Starts the storage in `block`, with a new buffer.
inline void allocate_in(Block& block, kr_device device, uint64_t nbytes, uint32_t flags) {
  const Backend& backend = backend_of(device);
  start_storage(block.storage, device, block.data, nbytes, flags);
  if (!backend.is_host || nbytes > sizeof(block.data)) {
    allocate_buffer(block.storage, backend);
  }
}

void free_buffer(StorageObject& storage) noexcept;
/// Frees the buffer of a storage that is only held for the sake of its block.
void empty_if_unshared(StorageObject& storage) noexcept;

inline void retain_storage(kr_storage* storage) noexcept {
  if (storage != nullptr) {
    kr_add_reference(&object_of(storage).references);
  }
}

inline void release_storage(kr_storage* storage) noexcept {
  if (storage == nullptr || !drop_reference(object_of(storage).references)) {
    return;
  }
  StorageObject& object = object_of(storage);
  object.attachments.clear();
  if (object.allocator != nullptr || object.release != nullptr) {
    free_buffer(object);
  }
  free_block(block_of(storage));
}

/// Refuses read-only storage, and raises the version of any other.
inline void note_write(kr_storage& storage) {
  if ((storage.flags & KR_STORAGE_READ_ONLY) != 0) [[unlikely]] {
    raise(KR_ERROR_VALUE, "cannot write to read-only memory; clone the tensor first");
  }
  // Threads may write to separate parts of a storage. The version need only change, not count.
  __atomic_store_n(&storage.version, __atomic_load_n(&storage.version, __ATOMIC_RELAXED) + 1,
                   __ATOMIC_RELAXED);
}

/// Frees a block that has not become a tensor or a storage.
struct FreeBlock {
  void operator()(Block* block) const { free_block(block); }
};
using FreshBlock = std::unique_ptr<Block, FreeBlock>;

kr_storage* allocate_storage(kr_device device, uint64_t nbytes, uint32_t flags);
kr_storage* wrap_storage(kr_device device, void* handle, uint64_t nbytes, uint32_t flags,
                         kr_deleter release, void* owner);
void copy_storage(kr_storage& target, uint64_t target_offset, kr_storage& source,
                  uint64_t source_offset, uint64_t nbytes);
void synchronize(kr_device device);

}  // namespace keyrail::core
