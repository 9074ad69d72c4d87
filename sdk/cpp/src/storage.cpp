#include <keyrail/storage.hpp>

namespace keyrail {

Storage Storage::allocate(Device device, uint64_t nbytes, uint32_t flags) {
  Storage storage;
  check(api().storage_allocate(device.raw(), nbytes, flags, &storage.raw_));
  return storage;
}

Storage Storage::wrap(Device device, void* handle, uint64_t nbytes, uint32_t flags,
                      std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const kr_deleter release = [](void* held) { delete static_cast<Owner*>(held); };
  Storage storage;
  check(api().storage_wrap(device.raw(), handle, nbytes, flags, release,
                           new Owner(std::move(owner)), &storage.raw_));
  return storage;
}

void Storage::note_write() const { check(api().storage_note_write(raw_)); }

}  // namespace keyrail
