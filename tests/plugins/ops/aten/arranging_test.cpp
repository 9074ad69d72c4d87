#include "examples.hpp"

TEST_CASE("cat promotes, and skips a tensor with sizes [0]") {
  const Tensor joined =
      kr::cat({Tensor::of<int64_t>({7, 8}, {2, 1}), counting({0}), counting({2, 2})}, 1);
  CHECK(kr::text(joined) == "float32[2, 3]");
  CHECK(floats_of(joined) == Floats{7, 0, 1, 8, 2, 3});
}

TEST_CASE("results share nothing with an input, even when they equal it") {
  const Tensor x = counting({1, 3});
  for (const Tensor& result : {kr::cat({x}), kr::repeat(x, {1, 1}), kr::repeat_interleave(x, 1, 0),
                               kr::flip(x, {0}), kr::roll(x, 0), kr::diff(x, 0),
                               kr::constant_pad_nd(x, {0, 0}), kr::pow(x, 1), kr::triu(x)}) {
    CHECK(floats_of(result) == Floats{0, 1, 2});
    CHECK_FALSE(shares_storage(result, x));
  }
}

TEST_CASE("pieces that do not fit together are named") {
  const Tensor x = counting({2, 3});
  CHECK(error_of([] { kr::cat({}); }) == Contains("at least one tensor"));
  CHECK(error_of([] { kr::cat({counting({})}); }) == Contains("0-d"));
  CHECK(error_of([&] {
          kr::cat({x, counting({2, 4})});
        }) == Contains("float32[2, 3] and float32[2, 4]"));
  CHECK(error_of([&] { kr::stack({x, counting({3})}); }) == Contains("equal sizes"));
  CHECK(error_of([&] { kr::repeat(x, {2}); }) == Contains("a count for each dimension"));
  CHECK(error_of([&] { kr::select_scatter(x, counting({2}), 0, 0); }) == Contains("sizes [3]"));
  CHECK(error_of([&] { kr::constant_pad_nd(x, {-2, -2}); }) == Contains("[-2, -2] does not fit"));
  CHECK(error_of([&] { kr::pad(x, {1, 1}, "wrap"); }) == Contains("\"wrap\""));
}
