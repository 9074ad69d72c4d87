#pragma once

#include <keyrail/error.hpp>

#include <string>

namespace keyrail {

/// A plain value. It stays valid after its plugin is unloaded or replaced, and still means the old
/// device.
class Device {
 public:
  /// The host.
  Device() { check(api().find_device(nullptr, &raw_)); }
  /// "cpu" or "cuda:1". Loads the plugin that provides it.
  Device(const char* name) { check(api().find_device(name, &raw_)); }
  Device(const std::string& name) : Device(name.c_str()) {}
  Device(kr_device raw) : raw_(raw) {}

  kr_device raw() const { return raw_; }
  uint32_t index() const { return raw_.index; }
  bool is_host() const { return *this == Device(); }
  /// False where tensors have shapes but no elements, as on `meta`.
  bool has_data() const { return (backend().flags & KR_BACKEND_NO_DATA) == 0; }
  /// Lives as long as the process.
  const kr_backend& backend() const;
  /// With its index, unless that is 0.
  std::string name() const;
  /// Waits for the work that this thread's scope has queued here.
  void synchronize() const { check(api().synchronize(raw_)); }

  friend bool operator==(Device left, Device right) {
    return left.raw_.backend == right.raw_.backend && left.raw_.index == right.raw_.index;
  }

 private:
  kr_device raw_{};
};

void append(std::string& out, std::same_as<Device> auto device) { out += device.name(); }

}  // namespace keyrail
