#pragma once

#include <keyrail/dlpack.h>
#include <keyrail/device.hpp>

#include <optional>

namespace keyrail::python {

/// A device whose memory can be shared with other libraries: the host, or one whose backend has the
/// extension "dlpack". See Note [Sharing].
class SharingDevice {
 public:
  static std::optional<SharingDevice> of(Device device);
  /// The device that DLPack calls so: `preferred` if it fits, else the first by name. The search
  /// loads device plugins.
  static std::optional<SharingDevice> find(int32_t type, int32_t id,
                                           std::optional<Device> preferred);

  Device device() const { return device_; }
  int32_t type() const;
  int32_t id() const { return static_cast<int32_t>(device_.index()); }

  /// The number of this thread's stream. None on the host.
  std::optional<int64_t> own_stream() const;
  /// Holds back one stream until the work now on another is done. None is the default stream.
  void order(std::optional<int64_t> first, std::optional<int64_t> then) const;
  void release_when_idle(uint64_t nbytes, kr_deleter release, void* owner) const;

 private:
  SharingDevice(Device device, const kr_dlpack_backend* table) : device_(device), table_(table) {}

  Device device_;
  /// Null for the host.
  const kr_dlpack_backend* table_;
};

}  // namespace keyrail::python
