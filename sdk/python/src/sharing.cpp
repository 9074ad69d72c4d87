#include "sharing.hpp"

#include <keyrail/discovery.hpp>

namespace keyrail::python {
namespace {

constexpr int32_t host_type = 1;

// The other two are host memory that a GPU's driver has pinned.
bool is_host_memory(int32_t type) { return type == host_type || type == 3 || type == 11; }

}  // namespace

std::optional<SharingDevice> SharingDevice::of(Device device) {
  if (device.is_host()) {
    return SharingDevice(device, nullptr);
  }
  const kr_backend& backend = device.backend();
  if (backend.extension == nullptr || (backend.flags & KR_BACKEND_POINTERS) == 0) {
    return std::nullopt;
  }
  const auto* table =
      static_cast<const kr_dlpack_backend*>(backend.extension(backend.state, KR_DLPACK_EXTENSION));
  if (table == nullptr || !KR_HAS(kr_dlpack_backend, table, release_when_idle)) {
    return std::nullopt;
  }
  return SharingDevice(device, table);
}

std::optional<SharingDevice> SharingDevice::find(int32_t type, int32_t id,
                                                 std::optional<Device> preferred) {
  if (is_host_memory(type)) {
    return of(Device());
  }
  const auto fitting = [&](Device device) {
    const std::optional<SharingDevice> found = of(device);
    return found && found->type() == type && found->id() == id ? found : std::nullopt;
  };
  if (const auto found = preferred ? fitting(*preferred) : std::nullopt) {
    return found;
  }
  for (const std::string& name : provided(Provision::devices)) {
    kr_device device{};
    if (api().find_device(text(name, ':', id).c_str(), &device) != KR_OK) {
      continue;
    }
    if (const auto found = fitting(device)) {
      return found;
    }
  }
  return std::nullopt;
}

int32_t SharingDevice::type() const { return table_ != nullptr ? table_->device_type : host_type; }

std::optional<int64_t> SharingDevice::own_stream() const {
  if (table_ == nullptr) {
    return std::nullopt;
  }
  const kr_scope& scope = *api().scope();
  kr_stream stream = Device(scope.stream_device) == device_ ? scope.stream : nullptr;
  int64_t number = 0;
  check(table_->stream_number(device_.backend().state, device_.index(), stream, &number));
  return number;
}

void SharingDevice::order(std::optional<int64_t> first, std::optional<int64_t> then) const {
  if (table_ != nullptr && then != KR_DLPACK_UNORDERED) {
    check(table_->order(device_.backend().state, device_.index(),
                        first.value_or(table_->default_stream),
                        then.value_or(table_->default_stream)));
  }
}

void SharingDevice::release_when_idle(uint64_t nbytes, kr_deleter release, void* owner) const {
  if (table_ == nullptr) {
    release(owner);
  } else {
    table_->release_when_idle(device_.backend().state, device_.index(), nbytes, release, owner);
  }
}

}  // namespace keyrail::python
