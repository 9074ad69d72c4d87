#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace keyrail::model {

/// Memory that the steps from `first` to `last` use.
struct Lease {
  uint64_t nbytes;
  size_t first;
  size_t last;
};

struct ArenaLayout {
  /// One for each lease, a multiple of 64.
  std::vector<uint64_t> offsets;
  uint64_t nbytes = 0;
};

/// Leases that are in use at one step get places that do not overlap.
ArenaLayout lay_out(std::span<const Lease> leases);

}  // namespace keyrail::model
