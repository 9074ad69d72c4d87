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

/// The same for floats, but on the stack if there are few enough, so that nothing is allocated.
class StackRoom {
 public:
  static constexpr int64_t capacity = 12288;

  explicit StackRoom(int64_t count) : on_heap_(count > capacity ? count : 0) {}

  float* data() const { return on_heap_.data() != nullptr ? on_heap_.data() : on_stack_; }

 private:
  alignas(64) mutable float on_stack_[capacity];
  Scratch<float> on_heap_;
};

}  // namespace keyrail::cpu
