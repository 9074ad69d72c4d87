#include "examples.hpp"

TEST_CASE("view regroups dimensions that are evenly spaced in memory") {
  const Tensor x = counting({2, 3, 4});
  CHECK(sizes_of(kr::view(x, {-1, 4})) == Ints{6, 4});
  CHECK(shares_storage(kr::view(x, {24}), x));
  CHECK(strides_of(kr::view(kr::permute(x, {2, 0, 1}), {2, 2, 6})) == Ints{2, 1, 4});
  CHECK(strides_of(kr::view(kr::expand(counting({2}), {6, 2}), {2, 3, 2})) == Ints{0, 0, 1});
  CHECK(floats_of(kr::view(kr::select(x, 2, 1), {6})) == Floats{1, 5, 9, 13, 17, 21});
  CHECK(sizes_of(kr::view(counting({0, 3}), {3, -1})) == Ints{3, 0});
}

TEST_CASE("reshape copies only where view fails") {
  const Tensor x = counting({2, 3});
  CHECK(error_of([&] { kr::view(kr::t(x), {6}); }) == Contains("use reshape"));
  CHECK(floats_of(kr::reshape(kr::t(x), {6})) == Floats{0, 3, 1, 4, 2, 5});
  CHECK(shares_storage(kr::reshape(kr::t(x), {3, 1, 2}), x));
}

TEST_CASE("a shape that cannot hold the elements is refused") {
  const Tensor x = counting({2, 3});
  CHECK(error_of([&] { kr::view(x, {4, -1}); }) == Contains("[4, -1] is invalid for 6 elements"));
  CHECK(error_of([&] { kr::view(x, {-1, -1}); }) == Contains("one size may be -1"));
  CHECK(error_of([&] { kr::view(x, {INT64_MAX, 2}); }) == Contains("64 bits"));
  CHECK(error_of([&] { kr::view(counting({0}), {0, -1}); }) == Contains("ambiguous"));
}

TEST_CASE("a view as another dtype reads the same bytes") {
  const Tensor one = Tensor::of<float>({1});
  CHECK(ints_of(kr::view(one, DType::int32)) == Ints{0x3f800000});
  CHECK(ints_of(kr::view(one, DType::uint8)) == Ints{0, 0, 0x80, 0x3f});
  CHECK(error_of([&] { kr::view(one, DType::float64); }) == Contains("whole elements"));
}

TEST_CASE("slice clamps its bounds, however large") {
  const Tensor x = counting({5});
  CHECK(floats_of(kr::slice(x, 0, -2, INT64_MAX)) == Floats{3, 4});
  CHECK(floats_of(kr::slice(x, 0, INT64_MIN, 4, 3)) == Floats{0, 3});
  CHECK(floats_of(kr::slice(x, 0, 1, 5, INT64_MAX)) == Floats{1});
  CHECK(sizes_of(kr::slice(x, 0, 9, 2)) == Ints{0});
}

TEST_CASE("an empty view may start past the end of its storage") {
  const Tensor corner = kr::select(counting({2, 3}), 1, 2);
  CHECK(sizes_of(kr::slice(corner, 0, 2)) == Ints{0});
  CHECK(sizes_of(kr::select(counting({0, 3}), 1, 2)) == Ints{0});
}

TEST_CASE("splitting an empty dimension gives one empty part") {
  const std::vector<Tensor> parts = kr::split(counting({0, 2}), 3);
  REQUIRE(parts.size() == 1);
  CHECK(sizes_of(parts[0]) == Ints{0, 2});
}

TEST_CASE("an in-place view changes the tensor for every holder") {
  const Tensor x = counting({2, 3});
  CHECK(kr::t_(x).is(x));
  kr::unsqueeze_(x, 0);
  CHECK(sizes_of(x) == Ints{1, 3, 2});
  CHECK(floats_of(x) == Floats{0, 3, 1, 4, 2, 5});
}

TEST_CASE("the _copy form of a view is contiguous and shares nothing") {
  const Tensor x = counting({2, 3});
  CHECK(strides_of(kr::t_copy(x)) == Ints{2, 1});
  CHECK_FALSE(shares_storage(kr::alias_copy(x), x));
  CHECK(shares_storage(kr::unbind(x)[1], x));
  CHECK_FALSE(shares_storage(kr::unbind_copy(x)[1], x));
}

TEST_CASE("views that reach outside the tensor are refused") {
  const Tensor x = counting({2, 3});
  CHECK(error_of([&] { kr::select(x, 1, 3); }) == Contains("index 3 is out of range"));
  CHECK(error_of([&] { kr::select(counting({}), 0, 0); }) == Contains("0-d"));
  CHECK(error_of([&] { kr::narrow(x, 1, 2, 2); }) == Contains("length of 2 from 2"));
  CHECK(error_of([&] { kr::slice(x, 0, 0, 2, 0); }) == Contains("step must be positive"));
  CHECK(error_of([&] { kr::expand(x, {4, 3}); }) == Contains("cannot be expanded to [4, 3]"));
  CHECK(error_of([&] { kr::expand(x, {-1, 2, 3}); }) == Contains("in dimension 0"));
  CHECK(error_of([&] { kr::permute(x, {0, -2}); }) == Contains("more than once"));
  CHECK(error_of([&] { kr::transpose(x, 0, 2); }) == Contains("dimension 2 is out of range"));
  CHECK(error_of([&] { kr::split_with_sizes(x, {1, 1}, 1); }) == Contains("[1, 1]"));
  CHECK(error_of([&] { kr::split(x, 0); }) == Contains("lengths of 0"));
  CHECK(error_of([&] { kr::unfold(x, 1, 4, 1); }) == Contains("size 4"));
  CHECK(error_of([&] { kr::as_strided(x, {2, 3}, {4, 1}); }) == Contains("storage"));
}
