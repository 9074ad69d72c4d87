// Factories, conversions, and the operators that read or assert.
#include "examples.hpp"

#include <cmath>

TEST_CASE("a factory's dtype is the one given, else its value's, else float32") {
  CHECK(kr::text(kr::zeros({2, 3})) == "float32[2, 3]");
  CHECK(dtype_name(kr::scalar_tensor(1)) == "float32");
  CHECK(dtype_name(kr::full({1}, 1)) == "int64");
  CHECK(dtype_name(kr::full({1}, true)) == "bool");
  CHECK(dtype_name(kr::arange(3)) == "int64");
  CHECK(dtype_name(kr::arange(0, 3, 0.5)) == "float32");
  CHECK(dtype_name(kr::full_like(counting({1}), 1)) == "float32");
}

TEST_CASE("arange counts integers exactly, beyond a double's precision") {
  constexpr int64_t big = int64_t{1} << 60;
  CHECK(ints_of(kr::arange(big, big + 3, 2)) == Ints{big, big + 2});
  CHECK(ints_of(kr::arange(5, 0, -2)) == Ints{5, 3, 1});
  CHECK(ints_of(kr::arange(0, 4.5, 2, DType::int64)) == Ints{0, 2});
  CHECK(error_of([] { kr::arange(big + 1, big); }) == Contains("do not lead"));
}

TEST_CASE("factories refuse what cannot be made") {
  CHECK(error_of([] { kr::arange(0, 5, 0); }) == Contains("steps of 0 do not lead from 0 to 5"));
  CHECK(error_of([] { kr::arange(0, 5, -1); }) == Contains("do not lead"));
  CHECK(error_of([] { kr::arange(INFINITY); }) == Contains("do not lead"));
  CHECK(error_of([] { kr::linspace(0, 1, 3, DType::boolean); }) == Contains("for bool"));
  CHECK(error_of([] { kr::zeros({2, -1}); }) == Contains("-1"));
  CHECK(error_of([] { kr::full({2}, 300, DType::uint8); }) == Contains("300 cannot be converted"));
  CHECK(error_of([] { kr::full({2}, NAN, DType::int32); }) == Contains("without overflow"));
  CHECK(error_of([] { kr::full({2}, 1e9, DType::float16); }) == Contains("without overflow"));
}

TEST_CASE("clone keeps the order of the strides and closes the gaps") {
  const Tensor x = kr::permute(counting({2, 3, 4}), {2, 0, 1});
  CHECK(strides_of(kr::clone(x)) == Ints{1, 12, 4});
  CHECK(strides_of(kr::clone(kr::slice(x, 0, 0, 2))) == Ints{1, 6, 2});
  CHECK(strides_of(kr::clone(x, kr::MemoryFormat::contiguous)) == Ints{6, 3, 1});
  CHECK(error_of([&] { kr::clone(x, kr::MemoryFormat::channels_last); }) ==
        Contains("4 dimensions"));
}

TEST_CASE("to and contiguous return the tensor itself unless something changes") {
  const Tensor x = counting({2, 3});
  CHECK(kr::to(x, DType::float32).is(x));
  CHECK(kr::contiguous(x).is(x));
  CHECK_FALSE(shares_storage(kr::to(x, DType::float32, false, true), x));
  CHECK(dtype_name(kr::type_as(x, kr::arange(1))) == "int64");
}

TEST_CASE("item gives a number of the tensor's category") {
  CHECK(kr::text(kr::full({1, 1}, true).item()) == "True");
  CHECK(kr::full({}, INT64_MAX).item().to<int64_t>() == INT64_MAX);
  CHECK(kr::full({}, 1.5, DType::bfloat16).item().to<double>() == 1.5);
  CHECK(error_of([] { counting({2}).item(); }) == Contains("one element, got float32[2]"));
}

TEST_CASE("the shape can be read through operators") {
  const Tensor x = kr::slice(counting({3, 4}), 1, 1);
  CHECK(kr::sym_size(x) == Ints{3, 3});
  CHECK(kr::sym_size(x, -1) == 3);
  CHECK(kr::sym_stride(x, 0) == 4);
  CHECK(kr::sym_numel(x) == 9);
  CHECK(kr::sym_storage_offset(x) == 1);
}

TEST_CASE("assertions pass quietly, and fail with their message") {
  const Tensor x = counting({2});
  CHECK_NOTHROW(kr::_assert_scalar(true, "unseen"));
  CHECK_NOTHROW(kr::_assert_tensor_metadata(x, {2}, std::nullopt, DType::float32));
  CHECK_NOTHROW(kr::sym_constrain_range(3, 3, 3));
  CHECK(error_of([] { kr::_assert_scalar(false, "u0 >= 1"); }) == Contains("u0 >= 1"));
  CHECK(error_of([] { kr::_assert_async(kr::zeros({}), "no zeros"); }) == Contains("no zeros"));
  CHECK(error_of([&] { kr::_assert_tensor_metadata(x, {3}); }) == Contains("[3], got float32[2]"));
  CHECK(error_of([] { kr::sym_constrain_range(5, 0, 4); }) == Contains("at most 4, got 5"));
  CHECK(error_of([] { kr::sym_constrain_range_for_size(-1); }) == Contains("at least 0, got -1"));
}
