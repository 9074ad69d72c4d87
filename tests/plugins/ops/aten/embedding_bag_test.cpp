#include "examples.hpp"

namespace {

enum : int64_t { summed, averaged, largest };

// Row i of the table is the one number i.
Tensor bags(kr::IntList indices, kr::IntList offsets, int64_t mode, int64_t padding = -1) {
  return std::get<0>(_embedding_bag(counting({6, 1}), Tensor::of<int64_t>(indices),
                                    Tensor::of<int64_t>(offsets), false, mode, false, {}, false,
                                    padding));
}

}  // namespace

TEST_CASE("a bag pools its rows but for the padding, and an empty one is zero") {
  CHECK(floats_of(bags({1, 5, 2, 4}, {0, 2, 2}, summed)) == Floats{6, 0, 6});
  CHECK(floats_of(bags({1, 5, 2, 4}, {0, 2, 2}, averaged, 4)) == Floats{3, 0, 2});
  CHECK(floats_of(bags({1, 5, 2, 4}, {0, 2, 2}, largest, 5)) == Floats{1, 0, 4});
}

TEST_CASE("bags refuse offsets and indices that are out of order or range") {
  CHECK(error_of([] { bags({1, 2}, {1}, summed); }) == Contains("first offset must be 0, got 1"));
  CHECK(error_of([] { bags({1, 2}, {0, 3}, summed); }) == Contains("to 2, got 3"));
  CHECK(error_of([] { bags({1, 2}, {0, 2, 1}, summed); }) == Contains("to 2, got 1"));
  CHECK(error_of([] { bags({6}, {0}, summed); }) == Contains("out of range"));
}

TEST_CASE("one_hot finds the number of classes, and refuses a class beyond it") {
  const Tensor classes = Tensor::of<int64_t>({2, 0});
  CHECK(ints_of(one_hot(classes)) == Ints{0, 0, 1, 1, 0, 0});
  CHECK(error_of([&] { one_hot(classes, 2); }) == Contains("less than 2, got 2"));
}
