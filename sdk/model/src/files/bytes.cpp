#include "bytes.hpp"

#include <cstring>
#include <new>

namespace keyrail::files {

Bytes Bytes::allocate(size_t size) {
  static constexpr std::align_val_t alignment{64};
  void* data = ::operator new(size, alignment, std::nothrow);
  if (data == nullptr) {
    fail(ErrorKind::memory, "there is not enough memory for ", size, " bytes");
  }
  const auto release = [](void* held) { ::operator delete(held, alignment); };
  return {static_cast<std::byte*>(data), size, std::shared_ptr<void>(data, release)};
}

Bytes Bytes::slice(uint64_t offset, uint64_t size) const {
  if (offset > size_ || size > size_ - offset) {
    fail(ErrorKind::format, "the file is cut short or damaged: it needs ", size,
         " bytes at offset ", offset, ", but ends at ", size_, ". Copy or download it again.");
  }
  return {data_ + offset, size, owner_};
}

Bytes Bytes::copy() const {
  Bytes copied = allocate(size_);
  if (size_ > 0) {
    std::memcpy(copied.data_, data_, size_);
  }
  return copied;
}

Storage Bytes::storage(size_t alignment, uint32_t flags) const {
  const Bytes aligned = reinterpret_cast<uintptr_t>(data_) % alignment == 0 ? *this : copy();
  return Storage::wrap(Device(), aligned.data_, size_, flags, aligned.owner_);
}

void normalize_bools(std::byte* data, size_t size) {
  for (std::byte& value : std::span(data, size)) {
    if (value > std::byte{1}) {
      value = std::byte{1};
    }
  }
}

}  // namespace keyrail::files
