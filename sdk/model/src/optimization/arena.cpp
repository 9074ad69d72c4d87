#include "arena.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace keyrail::model {

// In the order of the steps, each lease takes the lowest gap that fits. That reuses memory while it
// is still in the cache.
ArenaLayout lay_out(std::span<const Lease> leases) {
  constexpr uint64_t alignment = 64;
  std::vector<size_t> order(leases.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return leases[i].first; });

  struct Taken {
    uint64_t end;
    size_t last;
  };
  std::map<uint64_t, Taken> taken;
  ArenaLayout layout{std::vector<uint64_t>(leases.size())};
  for (const size_t i : order) {
    const Lease& lease = leases[i];
    std::erase_if(taken, [&](const auto& entry) { return entry.second.last < lease.first; });
    const uint64_t nbytes =
        (std::max<uint64_t>(lease.nbytes, 1) + alignment - 1) & ~(alignment - 1);
    uint64_t offset = 0;
    for (const auto& [begin, other] : taken) {
      if (begin - offset >= nbytes) {
        break;
      }
      offset = other.end;
    }
    taken[offset] = {offset + nbytes, lease.last};
    layout.offsets[i] = offset;
    layout.nbytes = std::max(layout.nbytes, offset + nbytes);
  }
  return layout;
}

}  // namespace keyrail::model
