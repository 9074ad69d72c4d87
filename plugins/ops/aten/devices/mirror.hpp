#pragma once

#include "rules/overlap.hpp"

#include <vector>

namespace keyrail::aten {

/// Host copies of a device's tensors. Tensors that share a storage there share one here, so that an
/// operator finds the same views and overlaps.
class Mirror {
 public:
  /// Copies what the tensors, all on that device, reach of their storages, and waits.
  Mirror(Device device, TensorList tensors);

  /// The stand-in for one of those tensors; the same one each time.
  Tensor on_host(const Tensor& tensor);
  /// Gives one of those tensors what was written to its stand-in.
  void write_back(const Tensor& tensor);
  /// Turns a view of a stand-in into that view of the original. Any other host tensor is copied,
  /// to `offered` if that is given and fits.
  Tensor on_device(const Tensor& result, const Tensor& offered) const;

 private:
  struct Region {
    Storage original;
    ByteRange range;
    Storage copy;
  };
  struct StandIn {
    Tensor original;
    Tensor copy;
  };

  void include(const Tensor& tensor);
  /// The region that has this storage on either side, or NULL.
  const Region* region_of(const Tensor& tensor) const;

  Device device_;
  std::vector<Region> regions_;
  std::vector<StandIn> stand_ins_;
};

}  // namespace keyrail::aten
