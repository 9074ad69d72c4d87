// The expected quotients and remainders are Python's, and C's for the truncating ones.
#include "samples.hpp"

namespace {

constexpr int64_t least = std::numeric_limits<int64_t>::min();
constexpr int64_t greatest = std::numeric_limits<int64_t>::max();

Ints ints(const Tensor& tensor) {
  return {tensor.data<int64_t>(), tensor.data<int64_t>() + tensor.numel()};
}

}  // namespace

TEST_CASE("division rounds downwards or towards zero, as asked") {
  for (const DType dtype :
       {DType::int8, DType::int32, DType::int64, DType::float16, DType::float32, DType::float64}) {
    const Tensor a = tensor_of({7, -7, 7, -7, 6, 0}, dtype);
    const Tensor b = tensor_of({2, 2, -2, -2, -3, 5}, dtype);
    check_elements(aten("div.Tensor_mode", a, b, "floor"), {3, -4, -4, 3, -2, 0});
    check_elements(aten("div.Tensor_mode", a, b, "trunc"), {3, -3, -3, 3, -2, 0});
    check_elements(aten("remainder.Tensor", a, b), {1, 1, -1, -1, 0, 0});
    check_elements(aten("fmod.Tensor", a, b), {1, -1, 1, -1, 0, 0});
  }
}

TEST_CASE("floor division of floats does not round up to a whole number") {
  const Tensor a = tensor_of({1, 1, -1, 0, -5}, DType::float64);
  const Tensor b = tensor_of({0.1, 0, 0, 0, inf}, DType::float64);
  check_elements(aten("div.Tensor_mode", a, b, "floor"), {9, inf, -inf, not_a_number, -1});
}

TEST_CASE("integer division by zero is an error") {
  const Tensor a = tensor_of({1, 2}, DType::int32);
  const Tensor b = tensor_of({1, 0}, DType::int32);
  CHECK(error_of([&] { aten("div.Tensor_mode", a, b, "floor"); }) == Contains("division by zero"));
  CHECK(error_of([&] { aten("div.Tensor_mode", a, 0, "trunc"); }) == Contains("division by zero"));
  CHECK(error_of([&] { aten("remainder.Tensor", a, b); }) == Contains("division by zero"));
  CHECK(error_of([&] { aten("fmod.Tensor", a, b); }) == Contains("division by zero"));
}

TEST_CASE("integers wrap when they overflow") {
  const Tensor x = Tensor::of<int64_t>({least, greatest});
  CHECK(ints(aten("add.Tensor", x, 1)) == Ints{least + 1, least});
  CHECK(ints(aten("sub.Tensor", x, 1)) == Ints{greatest, greatest - 1});
  CHECK(ints(aten("mul.Tensor", x, 2)) == Ints{0, -2});
  CHECK(ints(aten("neg", x)) == Ints{least, -greatest});
  CHECK(ints(aten("abs", x)) == Ints{least, greatest});
  CHECK(ints(aten("div.Tensor_mode", x, -1, "floor")) == Ints{least, -greatest});
  CHECK(ints(aten("remainder.Tensor", x, -1)) == Ints{0, 0});
  check_elements(aten("div.Tensor_mode", tensor_of({-0x1p31}, DType::int32), -1, "trunc"),
                 {-0x1p31});
  check_elements(aten("add.Tensor", tensor_of({250}, DType::uint8), 10), {4});
}

TEST_CASE("integer powers are exact, and negative ones truncate") {
  const Tensor bases = Tensor::of<int64_t>({3, -2, 0, 2, 1, -1, -1, 2});
  const Tensor exponents = Tensor::of<int64_t>({39, 3, 0, -1, -5, -3, -4, 64});
  CHECK(ints(aten("pow.Tensor_Tensor", bases, exponents)) ==
        Ints{4052555153018976267, -8, 1, 0, 1, -1, 1, 0});
}

TEST_CASE("bitwise operators are logical on bool") {
  const Tensor a = tensor_of({0, 0, 1, 1}, DType::boolean);
  const Tensor b = tensor_of({0, 1, 0, 1}, DType::boolean);
  check_elements(aten("bitwise_and.Tensor", a, b), {0, 0, 0, 1});
  check_elements(aten("bitwise_or.Tensor", a, b), {0, 1, 1, 1});
  check_elements(aten("bitwise_xor.Tensor", a, b), {0, 1, 1, 0});
  check_elements(aten("bitwise_not", a), {1, 1, 0, 0});

  const Tensor x = tensor_of({12, -1}, DType::int16);
  check_elements(aten("bitwise_and.Tensor", x, 10), {8, 10});
  check_elements(aten("bitwise_or.Tensor", x, 10), {14, -1});
  check_elements(aten("bitwise_xor.Tensor", x, 10), {6, -11});
  check_elements(aten("bitwise_not", x), {-13, 0});
}

TEST_CASE("rounding leaves integers as they are") {
  for (const char* name : {"floor", "ceil", "round", "trunc"}) {
    CHECK(ints(aten(name, Tensor::of<int64_t>({greatest - 2, -3}))) == Ints{greatest - 2, -3});
  }
}
