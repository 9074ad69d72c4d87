#pragma once

#include <keyrail/device.hpp>

#include <memory>
#include <utility>

namespace keyrail {

/// A counted reference to a buffer on a device.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage& other) : Storage(share(other.raw_)) {}
  Storage(Storage&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Storage& operator=(Storage other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Storage() {
    if (raw_ != nullptr) {
      api().storage_release(raw_);
    }
  }

  /// `flags` are KR_STORAGE_ bits.
  static Storage allocate(Device device, uint64_t nbytes, uint32_t flags = 0);
  /// Memory that `owner` keeps alive, such as part of a mapped file. It is dropped on whichever
  /// thread drops the last reference. With a null owner, the memory must outlive every tensor on
  /// it.
  static Storage wrap(Device device, void* handle, uint64_t nbytes, uint32_t flags,
                      std::shared_ptr<const void> owner);
  /// Adds a reference.
  static Storage share(kr_storage* raw) {
    Storage storage;
    if (raw != nullptr) {
      api().storage_retain(raw);
      storage.raw_ = raw;
    }
    return storage;
  }

  explicit operator bool() const { return raw_ != nullptr; }
  kr_storage* raw() const { return raw_; }
  void* handle() const { return raw_->handle; }
  uint64_t nbytes() const { return raw_->nbytes; }
  uint64_t version() const { return __atomic_load_n(&raw_->version, __ATOMIC_RELAXED); }
  Device device() const { return raw_->device; }

  /// Raises the version, after a write through an address. Fails if the storage is read-only.
  void note_write() const;

  /// Queues a copy from any device. Synchronize the source's device before reading on the host.
  void copy_from(const Storage& source, uint64_t nbytes, uint64_t source_offset = 0,
                 uint64_t offset = 0) const {
    check(api().storage_copy(raw_, offset, source.raw_, source_offset, nbytes));
  }

  /// This plugin's T for this storage: made on first use, destroyed with the storage. Threads that
  /// ask at once get the same one, and T must guard its own members.
  template <class T>
  T& attachment() const {
    static char key = 0;
    void* found = api().storage_attach(raw_, &key, nullptr, nullptr);
    if (found == nullptr) {
      found = api().storage_attach(raw_, &key, new T(),
                                   [](void* data) { delete static_cast<T*>(data); });
    }
    if (found == nullptr) {
      throw std::bad_alloc();
    }
    return *static_cast<T*>(found);
  }

 private:
  kr_storage* raw_ = nullptr;
};

}  // namespace keyrail
