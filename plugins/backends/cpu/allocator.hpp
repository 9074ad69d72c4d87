// Memory for tensors. Freed blocks are kept for reuse, because a model asks for the same sizes on
// every run, and a block fresh from the system costs a page fault for each 4 KB.
#pragma once

#include <cstdint>
#include <memory>

namespace keyrail::cpu {

/// Aligned to 64 bytes. Throws an Error of kind `memory` when the system has none to give.
void* allocate_block(uint64_t nbytes);
/// `nbytes` is what the block was allocated with.
void free_block(void* block, uint64_t nbytes) noexcept;

/// A block that is freed with its last owner.
std::shared_ptr<void> allocate_shared(uint64_t nbytes);
/// The same, for what is kept as long as a model. Such blocks lie side by side in huge pages, which
/// are several times quicker to fill, and are not rounded up or kept for reuse.
std::shared_ptr<void> allocate_lasting(uint64_t nbytes);

/// In bytes; 0 when unknown.
uint64_t physical_memory();

}  // namespace keyrail::cpu
