#include "device/walk.cuh"

#include "engines/geometry.hpp"
#include "support/checks.hpp"

using namespace kr::gpu;

namespace {

// Where the first two operands are at each position.
Ints visit(const kr::Loop& loop, int width) {
  std::vector<Walk::Dimension> table;
  Walk walk = walk_of(loop, width, table);
  walk.table = table.empty() ? nullptr : table.data();
  Ints offsets;
  for (int64_t position = 0; position < walk.count; ++position) {
    const auto at = locate<2>(walk, position);
    offsets.insert(offsets.end(), {at.of[0], at.of[1]});
  }
  return offsets;
}

Ints by_cursor(const kr::Loop& loop) {
  Ints offsets;
  kr::Loop::Cursor cursor(loop, 0, 0);
  for (int64_t position = 0; position < loop.numel(); ++position, cursor.advance()) {
    offsets.insert(offsets.end(), {cursor.offsets()[0], cursor.offsets()[1]});
  }
  return offsets;
}

}  // namespace

TEST_CASE("a divider agrees with division up to the largest position") {
  for (const uint32_t divisor : {1U, 2U, 3U, 7U, 641U, 65536U, 65537U, 1U << 30, 0x7fffffffU}) {
    const uint32_t last_multiple = INT32_MAX / divisor * divisor;
    for (const uint32_t number : {0U, 1U, divisor - 1, divisor, 123456789U, last_multiple - 1,
                                  last_multiple, 0x7fffffffU}) {
      uint32_t quotient = number;
      CHECK(split_off(quotient, Divider::by(divisor)) == number % divisor);
      CHECK(quotient == number / divisor);
    }
  }
}

TEST_CASE("a walk visits what its loop does, at any rank") {
  kr::Dims sizes;
  kr::Dims packed;
  kr::Dims scattered;
  for (int64_t rank = 0; rank <= Walk::max_inline_rank + 2; ++rank) {
    const kr::Loop loop(sizes, {packed, scattered});
    CHECK(loop.rank() == rank);
    CHECK(visit(loop, 1) == by_cursor(loop));

    packed.insert(0, kr::product(sizes));
    sizes.insert(0, 2 + rank % 2);
    scattered.insert(0, 1000 - 7 * rank);
  }
}

TEST_CASE("a walk by vectors visits the first element of each") {
  CHECK(visit(kr::Loop({2, 8}, {{8, 1}, {1, 0}}), 4) == Ints{0, 0, 4, 0, 8, 1, 12, 1});
}

TEST_CASE("positions past 31 bits are walked in 64") {
  const kr::Loop loop({100'000, 100'000}, {{100'000, 1}, {1, 0}});
  std::vector<Walk::Dimension> table;
  Walk walk = walk_of(loop, 1, table);
  REQUIRE(table.size() == 2);
  walk.table = table.data();

  const auto at = locate<2>(walk, 9'999'912'345);

  CHECK(at.of[0] == 9'999'912'345);
  CHECK(at.of[1] == 99'999);
}

TEST_CASE("vectors need a packed dimension, an aligned address and aligned rows") {
  alignas(16) float memory[2] = {};
  const auto runs = [&](kr::IntList strides, int offset) {
    return runs_in_vectors(kr::Loop({3, 8}, {strides}), 0, {memory + offset, KR_FLOAT32}, 4);
  };

  CHECK(runs({12, 1}, 0));
  CHECK_FALSE(runs({12, 1}, 1));
  CHECK_FALSE(runs({10, 1}, 0));
  CHECK_FALSE(runs({16, 2}, 0));
}
