#include "examples.hpp"

#include <cmath>

namespace {

Tensor vector_of(DType dtype) { return kr::ones({2}, dtype); }
Tensor scalar_of(DType dtype) { return kr::ones({}, dtype); }

}  // namespace

TEST_CASE("C++ operators broadcast, and take numbers on either side") {
  const Tensor column = Tensor::of<float>({10, 20}, {2, 1});
  const Tensor row = Tensor::of<float>({1, 2, 4});
  CHECK(sizes_of(column + row) == Ints{2, 3});
  CHECK(floats_of(column + row) == Floats{11, 12, 14, 21, 22, 24});
  CHECK(floats_of(1 - row * 2) == Floats{-1, -3, -7});
  CHECK(floats_of(8 / -row) == Floats{-8, -4, -2});
  CHECK(floats_of(-row % 3) == Floats{2, 1, 2});
  CHECK(ints_of((row > 1) & ~(row >= 4)) == Ints{0, 1, 0});
  CHECK(ints_of((2 == row) | (row <= 1)) == Ints{1, 1, 0});
  CHECK(ints_of((row != 2) ^ (row < 2)) == Ints{0, 0, 1});
}

TEST_CASE("sizes that do not broadcast are both named") {
  CHECK(error_of([] { counting({2, 3}) + counting({4}); }) == Contains("[2, 3] and [4]"));
}

TEST_CASE("two tensors promote to the smallest dtype that holds both") {
  CHECK(dtype_name(vector_of(DType::uint8) + vector_of(DType::int8)) == "int16");
  CHECK(dtype_name(vector_of(DType::boolean) + vector_of(DType::uint8)) == "uint8");
  CHECK(dtype_name(vector_of(DType::int64) + vector_of(DType::float16)) == "float16");
  CHECK(dtype_name(vector_of(DType::float16) + vector_of(DType::bfloat16)) == "float32");
  CHECK(dtype_name(vector_of(DType::float32) + vector_of(DType::float64)) == "float64");
}

TEST_CASE("a 0-d tensor or a number promotes only to a higher category") {
  CHECK(dtype_name(vector_of(DType::int8) + scalar_of(DType::int64)) == "int8");
  CHECK(dtype_name(vector_of(DType::int8) + scalar_of(DType::float64)) == "float64");
  CHECK(dtype_name(scalar_of(DType::float64) + vector_of(DType::float16)) == "float16");
  CHECK(dtype_name(scalar_of(DType::int8) + scalar_of(DType::int64)) == "int64");
  CHECK(dtype_name(scalar_of(DType::int8) + 1) == "int8");
  CHECK(dtype_name(vector_of(DType::int64) + 0.5) == "float32");
  CHECK(dtype_name(vector_of(DType::boolean) + 1) == "int64");
  CHECK(dtype_name(vector_of(DType::boolean) + true) == "bool");
}

TEST_CASE("operands that are all numbers give a 0-d tensor") {
  const Tensor sum = kr::add(1, 2.5);
  CHECK(kr::text(sum) == "float32[]");
  CHECK(floats_of(sum) == Floats{3.5});
  CHECK(ints_of(kr::where(Tensor::of<bool>({true, false}), 1, 2)) == Ints{1, 2});
}

TEST_CASE("float functions convert integers") {
  CHECK(floats_of(Tensor::of<int64_t>({1, 3}) / 2) == Floats{0.5, 1.5});
  CHECK(dtype_name(kr::sqrt(vector_of(DType::boolean))) == "float32");
  CHECK(ints_of(kr::div(Tensor::of<int64_t>({-7, 7}), 2, "floor")) == Ints{-4, 3});
  CHECK(floats_of(kr::div(Tensor::of<int64_t>({-7, 7}), 2, std::nullopt)) == Floats{-3.5, 3.5});
}

TEST_CASE("a comparison rounds a number as the tensor was rounded") {
  const Tensor tenth = kr::full({1}, 0.1, DType::float16);
  CHECK(ints_of(tenth == 0.1) == Ints{1});
  CHECK(ints_of(tenth >= 0.1) == Ints{1});
  CHECK(ints_of(tenth == NAN) == Ints{0});
}

TEST_CASE("a composite on 16-bit floats rounds once") {
  // In float16, 30000 * 6 is infinite.
  CHECK(floats_of(kr::hardswish(kr::full({1}, 30000, DType::float16))) == Floats{30000});
}

TEST_CASE("a result follows the layout of its first operand that has one") {
  const Tensor rows = counting({2, 3, 4, 5});
  const Tensor channels_last = kr::contiguous(rows, kr::MemoryFormat::channels_last);
  CHECK(strides_of(channels_last + rows) == Ints{60, 1, 15, 3});
  CHECK(strides_of(rows + channels_last) == Ints{60, 20, 5, 1});
  CHECK(strides_of(counting({3, 1, 1}) * channels_last) == Ints{60, 1, 15, 3});
  CHECK(strides_of(kr::relu(kr::slice(kr::t(counting({4, 6})), 0, 0, 6, 2))) == Ints{1, 3});
}

TEST_CASE("dtypes and arguments that PyTorch refuses are refused") {
  const Tensor bools = vector_of(DType::boolean);
  const Tensor ints = vector_of(DType::int32);
  const Tensor floats = vector_of(DType::float32);
  CHECK(error_of([&] { -bools; }) == Contains("not defined for bool"));
  CHECK(error_of([&] { ints - bools; }) == Contains("logical_xor"));
  CHECK(error_of([&] { kr::bitwise_and(floats, ints); }) == Contains("not defined for float32"));
  CHECK(error_of([&] { kr::gelu(ints); }) == Contains("not defined for int32"));
  CHECK(error_of([&] { kr::lerp(ints, ints, 0.5); }) == Contains("not defined for int32"));
  CHECK(error_of([&] { kr::gelu(floats, "fast"); }) == Contains("got \"fast\""));
  CHECK(error_of([&] { kr::add(ints, ints, 0.5); }) == Contains("alpha cannot be 0.5"));
  CHECK(error_of([&] { kr::pow(ints, -1); }) == Contains("negative integer power -1"));
  CHECK(error_of([&] { kr::div(ints, ints, "up"); }) == Contains("got \"up\""));
  CHECK(error_of([&] { kr::clamp(floats, std::nullopt); }) == Contains("both None"));
  CHECK(error_of([&] { kr::where(floats, ints, ints); }) == Contains("condition of bool"));
  CHECK(error_of([&] { kr::masked_fill(floats, ints, 0); }) == Contains("mask of bool"));
  CHECK(error_of([&] { kr::masked_fill(ints, bools, 1e10); }) == Contains("without overflow"));
}

TEST_CASE("equal and allclose give one answer") {
  const Tensor x = Tensor::of<double>({1, 2});
  CHECK(kr::equal(x, x + 0));
  CHECK_FALSE(kr::equal(x, x + 1e-9));
  CHECK_FALSE(kr::equal(x, kr::unsqueeze(x, 0)));
  CHECK(kr::allclose(x, x + 1e-9));
  CHECK_FALSE(kr::allclose(x, x + 1e-3));
}
