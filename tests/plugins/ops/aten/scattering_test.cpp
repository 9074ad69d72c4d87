// Writing by indices and by masks.
#include "examples.hpp"

TEST_CASE("scatter_reduce combines what lands on an element, with or without what was there") {
  const Tensor self = Tensor::of<int32_t>({10, 1, 7});
  const Tensor index = Tensor::of<int64_t>({0, 0, 1});
  const Tensor source = Tensor::of<int32_t>({2, -5, 4});
  CHECK(ints_of(kr::scatter_reduce(self, 0, index, source, "prod")) == Ints{-100, 4, 7});
  CHECK(ints_of(kr::scatter_reduce(self, 0, index, source, "amax")) == Ints{10, 4, 7});
  CHECK(ints_of(kr::scatter_reduce(self, 0, index, source, "amax", false)) == Ints{2, 4, 7});
  CHECK(ints_of(kr::index_reduce(self, 0, index, source, "mean", false)) == Ints{-2, 4, 7});
  CHECK(error_of([&] { kr::scatter_reduce(self, 0, index, source, "max"); }) ==
        Contains("got max"));
}

TEST_CASE("masked_scatter uses the source in order, and refuses one that is too short") {
  const Tensor mask = Tensor::of<bool>({true, false});
  CHECK(floats_of(kr::masked_scatter(counting({2, 2}), mask, counting({3}) + 10)) ==
        Floats{10, 1, 11, 3});
  CHECK(error_of([&] {
          kr::masked_scatter(counting({2, 2}), mask, counting({1}));
        }) == Contains("2 true elements"));
}

TEST_CASE("an index out of range is named, and nothing is written") {
  const Tensor x = counting({3});
  const Tensor index = Tensor::of<int64_t>({0, 7});
  const Tensor source = kr::full({2}, 9.0);
  CHECK(error_of([&] { kr::put_(x, index, source); }) == Contains("index 7"));
  CHECK(error_of([&] { kr::index_fill_(x, 0, index, 9); }) == Contains("index 7"));
  CHECK(error_of([&] { kr::index_reduce_(x, 0, index, source, "amax"); }) == Contains("index 7"));
  CHECK(error_of([&] { kr::take_along_dim(x, index, 0); }) == Contains("index 7"));
  CHECK(floats_of(x) == Floats{0, 1, 2});
}

TEST_CASE("gather refuses an out= tensor of another dtype, or one that is part of its input") {
  const Tensor x = counting({4});
  const Tensor index = Tensor::of<int64_t>({1, 0});
  CHECK(error_of([&] { kr::gather_out(kr::zeros({2}, DType::float64), x, 0, index); }) ==
        Contains("must be float32"));
  CHECK(error_of([&] { kr::gather_out(kr::slice(x, 0, 2), x, 0, index); }) ==
        Contains("partly overlaps"));
  CHECK(error_of([&] { kr::gather_out(x, x, 0, index); }) == Contains("cannot be resized"));
  CHECK(floats_of(x) == Floats{0, 1, 2, 3});
}

TEST_CASE("slices are repeated by their own counts, and chosen in every combination") {
  const Tensor x = counting({3});
  CHECK(floats_of(kr::repeat_interleave(x, Tensor::of<int64_t>({2, 0, 1}))) == Floats{0, 0, 2});
  CHECK(floats_of(kr::combinations(x)) == Floats{0, 1, 0, 2, 1, 2});
  CHECK(ints_of(kr::nonzero_static(x, 3)) == Ints{1, 2, -1});
  CHECK(error_of([&] {
          kr::repeat_interleave(x, Tensor::of<int64_t>({2, -1, 1}));
        }) == Contains("got -1"));
}
