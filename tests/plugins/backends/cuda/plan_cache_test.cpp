#include "plan_cache.hpp"

#include "support/checks.hpp"

TEST_CASE("a plan in use is made once, and the cache stays bounded") {
  using Cache = kr::cuda::PlanCache<size_t, int>;
  Cache cache;
  int made = 0;
  const auto make = [&] { return std::make_unique<int>(++made); };

  for (size_t problem = 1; problem <= 3 * Cache::capacity; ++problem) {
    REQUIRE(*cache.find(0, make) == 1);
    cache.find(problem, make);
  }

  const int before = made;
  CHECK(*cache.find(1, make) == before + 1);
}

TEST_CASE("a problem that has no plan is tried once") {
  kr::cuda::PlanCache<int, int> cache;
  int tries = 0;
  const auto make = [&] {
    ++tries;
    return std::unique_ptr<int>();
  };

  CHECK(cache.find(7, make) == nullptr);
  CHECK(cache.find(7, make) == nullptr);
  CHECK(tries == 1);
}
