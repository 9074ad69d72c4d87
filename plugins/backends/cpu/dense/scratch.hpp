#pragma once

#include <keyrail/dims.hpp>

#include "allocator.hpp"

namespace keyrail::cpu {

/// Uninitialised working memory, aligned to 64 bytes.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count)
      : nbytes_(product({count, sizeof(T)})),
        data_(count > 0 ? static_cast<T*>(allocate_block(nbytes_)) : nullptr) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) {
      free_block(data_, nbytes_);
    }
  }

  T* data() const { return data_; }

 private:
  uint64_t nbytes_;
  T* data_;
};

}  // namespace keyrail::cpu
