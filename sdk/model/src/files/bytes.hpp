#pragma once

#include <keyrail/storage.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace keyrail::files {

/// A range of host memory, such as part of a mapped file, that keeps its owner alive.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::byte* data, size_t size, std::shared_ptr<const void> owner)
      : data_(data), size_(size), owner_(std::move(owner)) {}

  /// Uninitialised, and aligned as a tensor's storage is.
  static Bytes allocate(size_t size);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_), size_}; }

  /// Fails, saying that the file is cut short, unless the range lies within these bytes.
  Bytes slice(uint64_t offset, uint64_t size) const;
  Bytes copy() const;
  /// Host storage over these bytes, or over a copy if they are not aligned. `flags` are KR_STORAGE_
  /// bits.
  Storage storage(size_t alignment, uint32_t flags = 0) const;

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
  std::shared_ptr<const void> owner_;
};

/// Turns every byte above 1 into 1, which is all that C++ allows a bool to hold. Pages that need no
/// change are not written, so they stay shared with their file.
void normalize_bools(std::byte* data, size_t size);

}  // namespace keyrail::files
