#include "examples.hpp"

namespace {

using kr::zeros;

Tensor longs(kr::List<int64_t> values) { return Tensor::of<int64_t>(values); }

}  // namespace

TEST_CASE("indices replace adjacent dimensions in place, and otherwise come first") {
  const Tensor x = zeros({2, 3, 4, 5});
  const Tensor i = zeros({7}, DType::int64);
  CHECK(sizes_of(index(x, {Tensor(), i, i})) == Ints{2, 7, 5});
  CHECK(sizes_of(index(x, {Tensor(), i, Tensor(), i})) == Ints{7, 2, 4});
}

TEST_CASE("a mask selects in row-major order") {
  const Tensor x = Tensor::of<int64_t>({1, 2, 3, 4}, {2, 2});
  const Tensor mask = Tensor::of<bool>({false, true, true, true}, {2, 2});
  CHECK(index(x, {mask}).to_vector<int64_t>() == Ints{2, 3, 4});
  CHECK(masked_select(t(x), mask).to_vector<int64_t>() == Ints{3, 2, 4});
}

TEST_CASE("index_put_ reads indices and values as they were before it wrote") {
  const Tensor x = longs({1, 2, 0});
  index_put_(x, {x}, x);
  CHECK(x.to_vector<int64_t>() == Ints{0, 1, 2});

  const Tensor y = longs({10, 20, 30});
  index_put_(y, {longs({2, 1, 0})}, y);
  CHECK(y.to_vector<int64_t>() == Ints{30, 20, 10});
}

TEST_CASE("one value under a mask may have any dtype, if it fits") {
  const Tensor x = zeros({2}, DType::uint8);
  const Tensor mask = Tensor::of<bool>({false, true});
  CHECK(floats_of(index_put_(x, {mask}, longs({7}))) == Floats{0, 7});
  CHECK(error_of([&] { index_put_(x, {mask}, longs({300})); }) == Contains("300"));
  CHECK(error_of([&] { index_put_(x, {longs({1})}, longs({7})); }) == Contains("one dtype"));
}

TEST_CASE("repeats whose sum wraps round are refused") {
  CHECK(error_of([] {
          repeat_interleave(counting({3}), longs({INT64_MAX, INT64_MAX, 5}));
        }) == Contains("overflow a 64-bit count"));
}

TEST_CASE("index_add sums repeated indices") {
  CHECK(index_add(longs({1, 1}), 0, longs({1, 1}), longs({2, 3}), 10).to_vector<int64_t>() ==
        Ints{1, 51});
}

TEST_CASE("indices, masks and single values on the host serve a tensor on another device") {
  const Warnings of_the_fallback;
  const Tensor x = counting({4}).to(test_device("deferred"));
  index_put_(x, {Tensor::of<bool>({true, false, false, false})}, Tensor::of<float>({9}, {}));
  const Tensor picked = index(x, {Tensor::of<int32_t>({3, 0})});
  CHECK(picked.device() == x.device());
  CHECK(floats_of(picked) == Floats{3, 9});
  CHECK(floats_of(gather(x, 0, longs({2}))) == Floats{2});
  CHECK(error_of([&] { gather(counting({4}), 0, longs({2}).to(x.device())); }) ==
        Contains("deferred"));
}

TEST_CASE("an index that is out of range fails and is shown") {
  const Tensor x = zeros({3, 2});
  const Tensor bad = longs({0, 77});
  CHECK(error_of([&] { embedding(x, bad); }) == Contains("77"));
  CHECK(error_of([&] { embedding(x, longs({-1})); }) == Contains("-1"));
  CHECK(error_of([&] { index_select(x, 1, bad); }) == Contains("77"));
  CHECK(error_of([&] { gather(x, 0, unsqueeze(bad, 0)); }) == Contains("77"));
  CHECK(error_of([&] { scatter(x, 0, unsqueeze(bad, 0), 1); }) == Contains("77"));
  CHECK(error_of([&] { index(x, {longs({-4})}); }) == Contains("-4"));
  CHECK(error_of([&] { index_put_(x, {bad}, zeros({})); }) == Contains("77"));
}

TEST_CASE("indices of the wrong sizes or dtype are refused") {
  const Tensor x = zeros({3, 2});
  const Tensor i = longs({0, 1});
  const Tensor wide = zeros({2, 3}, DType::int64);
  CHECK(error_of([&] { embedding(x, zeros({2})); }) == Contains("int64 or int32, got float32[2]"));
  CHECK(error_of([&] { index_select(x, 0, wide); }) == Contains("index must be at most 1-d"));
  CHECK(error_of([&] { gather(x, 0, i); }) == Contains("must have one rank"));
  CHECK(error_of([&] { gather(x, 0, wide); }) == Contains("larger than self"));
  CHECK(error_of([&] { scatter(x, 1, wide, x); }) == Contains("larger than src"));
  CHECK(error_of([&] { scatter_add(x, 1, wide, wide); }) == Contains("must have one dtype"));
  CHECK(error_of([&] { index_copy(x, 0, i, x); }) == Contains("source must have the sizes [2, 2]"));
  CHECK(error_of([&] { index(x, {i, i, i}); }) == Contains("too many indices"));
  CHECK(error_of([&] { index(x, {i, wide}); }) == Contains("does not broadcast"));
  CHECK(error_of([&] { index(x, {Tensor()}); }) == Contains("at least one index"));
  CHECK(error_of([&] { index(x, {zeros({2}, DType::boolean)}); }) == Contains("the mask bool[2]"));
  CHECK(error_of([&] { index_put_(x, {i}, x); }) == Contains("broadcast to the sizes [2, 2]"));
}
