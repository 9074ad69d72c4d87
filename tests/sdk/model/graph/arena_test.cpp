#include "optimization/arena.hpp"

#include "support/checks.hpp"

#include <random>

using keyrail::model::lay_out;
using keyrail::model::Lease;

TEST_CASE("a chain of steps needs room for two tensors") {
  const std::vector<Lease> chain = {{100, 0, 1}, {128, 1, 2}, {65, 2, 3}, {1, 3, 4}};
  const auto layout = lay_out(chain);
  CHECK(layout.offsets == std::vector<uint64_t>{0, 128, 0, 128});
  CHECK(layout.nbytes == 256);
}

TEST_CASE("leases that are in use together never overlap") {
  std::mt19937 random(1);
  std::vector<Lease> leases(300);
  for (Lease& lease : leases) {
    const size_t first = random() % 100;
    lease = {random() % 5000, first, first + random() % 12};
  }
  const auto [offsets, nbytes] = lay_out(leases);
  size_t faults = 0;
  for (size_t i = 0; i < leases.size(); ++i) {
    faults += offsets[i] % 64 != 0 || offsets[i] + leases[i].nbytes > nbytes ? 1 : 0;
    for (size_t k = 0; k < i; ++k) {
      const bool meet = leases[i].first <= leases[k].last && leases[k].first <= leases[i].last;
      const bool overlap =
          offsets[i] < offsets[k] + leases[k].nbytes && offsets[k] < offsets[i] + leases[i].nbytes;
      faults += meet && overlap ? 1 : 0;
    }
  }
  CHECK(faults == 0);
}
