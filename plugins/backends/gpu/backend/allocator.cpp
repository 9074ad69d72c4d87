#include "backend/allocator.hpp"

#include <keyrail/api.hpp>
#include <keyrail/error.hpp>

#include <algorithm>
#include <bit>
#include <string_view>

namespace keyrail::gpu {

uint64_t Allocator::block_size(uint64_t nbytes) {
  static const bool is_exact = [] {
    const char* const setting = api().setting("KEYRAIL_GPU_EXACT_SIZES");
    return setting != nullptr && std::string_view(setting) != "0";
  }();
  // Above this, the waste could cost a large tensor its room.
  constexpr uint64_t max_step = uint64_t{64} << 20;
  const uint64_t step =
      is_exact ? 4 : std::clamp<uint64_t>(std::bit_floor(nbytes) / 8, 512, max_step);
  return (nbytes + step - 1) & -step;
}

void* Allocator::allocate(runtime::Stream stream, uint64_t nbytes) {
  const uint64_t size = block_size(nbytes);
  const std::lock_guard lock(mutex_);
  Bin& bin = bins_[{size, stream}];
  if (!bin.kept.empty()) {
    void* const block = bin.kept.back();
    bin.kept.pop_back();
    return block;
  }

  bin.kept.reserve(std::bit_ceil(bin.blocks + 1));
  void* block = runtime::allocate(size);
  if (block == nullptr) {
    release_kept();
    block = runtime::allocate(size);
  }
  if (block == nullptr) {
    fail(ErrorKind::memory, "the GPU has no room for ", nbytes, " more bytes; this process's ",
         "tensors hold ", held_bytes_, ". Use smaller inputs, or free tensors that are not needed");
  }
  ++bin.blocks;
  held_bytes_ += size;
  return block;
}

void Allocator::free(runtime::Stream stream, void* block, uint64_t nbytes) noexcept {
  const std::lock_guard lock(mutex_);
  bins_.find({block_size(nbytes), stream})->second.kept.push_back(block);
}

void Allocator::release_kept() {
  for (auto& [key, bin] : bins_) {
    for (; !bin.kept.empty(); bin.kept.pop_back()) {
      runtime::free(bin.kept.back());
      --bin.blocks;
      held_bytes_ -= key.first;
    }
  }
}

}  // namespace keyrail::gpu
