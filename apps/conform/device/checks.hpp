// Checks of a backend's table, which call no operator.
#pragma once

#include "cases/random.hpp"

#include <keyrail/device.hpp>

namespace keyrail::conform {

struct DeviceCheck {
  enum class Needs { nothing, streams, two_devices };

  /// As "copies/offsets".
  const char* name;
  /// What it holds the backend to.
  const char* promise;
  /// Throws if that is broken.
  void (*run)(Device device, Random& random);
  Needs needs = Needs::nothing;
};

std::span<const DeviceCheck> device_checks();
/// Why the check does not apply to the device. Empty if it does.
std::string_view obstacle_to(const DeviceCheck& check, Device device);

}  // namespace keyrail::conform
