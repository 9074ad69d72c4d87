#pragma once

#include <keyrail/keyrail.h>

#include <atomic>

namespace keyrail::core {

/// Plugins' data on a tensor or a storage: a list that only grows, so reading takes no lock.
class Attachments {
 public:
  /// See kr_api.storage_attach. Gives NULL when out of memory.
  void* attach(const void* key, void* data, kr_deleter release) noexcept;

  /// Only for the owner's last holder.
  void clear() noexcept {
    if (head_.load(std::memory_order_relaxed) != nullptr) [[unlikely]] {
      release_all();
    }
  }

 private:
  struct Node;

  void release_all() noexcept;

  std::atomic<Node*> head_ = nullptr;
};

}  // namespace keyrail::core
