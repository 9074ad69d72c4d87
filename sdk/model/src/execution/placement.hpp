#pragma once

#include "aliasing.hpp"
#include "settings.hpp"

#include <map>

namespace keyrail::model {

/// Brings tensors to a device: on the host they stay where they are, and elsewhere each storage is
/// uploaded once, so that views of one stay views of one.
class Placer {
 public:
  explicit Placer(Device device) : device_(device) {}

  /// `flags` are KR_STORAGE_ bits, which the first tensor of each storage sets. A wrapper has no
  /// storage, and is taken to be on the device.
  Tensor place(const Tensor& tensor, uint32_t flags);
  /// Of the storages placed so far.
  uint64_t bytes() const { return bytes_; }

 private:
  Device device_;
  /// Each source is kept alive, so that its address stays its own.
  std::map<const kr_storage*, std::pair<Storage, Storage>> placed_;
  uint64_t bytes_ = 0;
};

/// Puts the graph's weights on the model's device. Those that no run writes to become
/// KR_STORAGE_CONSTANT. Returns whether there are any others.
bool place_weights(Graph& graph, const Aliasing& aliasing, const Settings& settings);

}  // namespace keyrail::model
