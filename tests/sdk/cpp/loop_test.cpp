#include <keyrail/loop.hpp>

#include "support/checks.hpp"

namespace {

Ints loop_sizes(const kr::Loop& loop) {
  Ints sizes;
  for (size_t d = 0; d < loop.rank(); ++d) {
    sizes.push_back(loop.size(d));
  }
  return sizes;
}

Ints visited_offsets(const kr::Loop& loop, int64_t begin, int64_t end) {
  Ints offsets;
  loop.for_each_run(begin, end, [&](const kr::Loop::Offsets& first, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      offsets.push_back(first[0] + i * loop.strides(0)[0]);
    }
  });
  return offsets;
}

}  // namespace

TEST_CASE("broadcast dimensions get a stride of 0") {
  const kr::Dims strides = kr::broadcast_strides({3, 1}, {7, 1}, {2, 3, 4});
  CHECK(Ints(strides.begin(), strides.end()) == Ints{0, 7, 0});
  CHECK(error_of([] { kr::broadcast_strides({3}, {1}, {4}); }) ==
        Contains("[3] do not broadcast to [4]"));
  CHECK(error_of([] {
          kr::broadcast_strides({1, 3}, {3, 1}, {3});
        }) == Contains("do not broadcast"));
}

TEST_CASE("a loop merges the dimensions that every operand can step through as one") {
  const Ints sizes = {2, 3, 4, 5};
  const Ints channels_last = {60, 1, 15, 3};
  const Ints per_channel = {0, 1, 0, 0};
  CHECK(loop_sizes(kr::Loop(sizes, {channels_last, channels_last})) == Ints{120});
  CHECK(loop_sizes(kr::Loop(sizes, {channels_last, per_channel})) == Ints{3, 40});
}

TEST_CASE("a loop follows the first operand's memory, unless it is asked for row-major order") {
  const Ints sizes = {2, 3};
  const Ints transposed = {1, 2};
  const kr::Loop logical(sizes, {transposed}, kr::Loop::Order::logical);
  CHECK(visited_offsets(kr::Loop(sizes, {transposed}), 0, 6) == Ints{0, 1, 2, 3, 4, 5});
  CHECK(visited_offsets(logical, 0, 6) == Ints{0, 2, 4, 1, 3, 5});
  CHECK(visited_offsets(logical, 2, 5) == Ints{4, 1, 3});
}

TEST_CASE("a loop over no dimensions has one position, and one over a size of 0 has none") {
  const Ints none;
  const kr::Loop single(none, {none});
  CHECK(visited_offsets(single, 0, single.numel()) == Ints{0});
  const Ints strides = {1, 1};
  CHECK(kr::Loop({3, 0}, {strides}).numel() == 0);
}

TEST_CASE("a reduction's loops part the kept dimensions from the reduced ones") {
  const kr::Tensor input = kr::Tensor::empty({2, 3, 4, 5}, kr::DType::float32);
  for (const Ints& sizes : {Ints{2, 3}, Ints{2, 3, 1, 1}}) {
    const kr::ReductionLoops loops =
        kr::reduction_loops(kr::Tensor::empty(sizes, kr::DType::float32), input, {-1, 2});
    CHECK(visited_offsets(loops.kept, 0, loops.kept.numel()) == Ints{0, 20, 40, 60, 80, 100});
    CHECK(loops.kept.strides(0)[1] == 1);
    CHECK(loop_sizes(loops.reduced) == Ints{20});
  }
}
