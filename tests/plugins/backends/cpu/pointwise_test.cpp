#include <algorithm>

#include "samples.hpp"

namespace {

struct Binary {
  const char* name;
  double (*reference)(double, double);
};

void check_binary(const Binary& op, const Tensor& a, const Tensor& b, double tolerance = 0) {
  INFO(kr::text(op.name, " of ", a, " by ", a.strides(), " and ", b, " by ", b.strides()));
  const Tensor out = aten(op.name, a, b);
  check_elements(
      out,
      tabulate(sizes_of(out),
               [&](const Ints& at) { return op.reference(element(a, at), element(b, at)); }),
      tolerance);
}

const std::vector<Binary> orderings = {
    {"eq.Tensor", [](double a, double b) -> double { return a == b; }},
    {"ne.Tensor", [](double a, double b) -> double { return a != b; }},
    {"lt.Tensor", [](double a, double b) -> double { return a < b; }},
    {"le.Tensor", [](double a, double b) -> double { return a <= b; }},
    {"gt.Tensor", [](double a, double b) -> double { return a > b; }},
    {"ge.Tensor", [](double a, double b) -> double { return a >= b; }},
    {"maximum",
     [](double a, double b) { return std::isunordered(a, b) ? not_a_number : std::fmax(a, b); }},
    {"minimum",
     [](double a, double b) { return std::isunordered(a, b) ? not_a_number : std::fmin(a, b); }},
};
const Binary sum = {"add.Tensor", [](double a, double b) { return a + b; }};
const Binary difference = {"sub.Tensor", [](double a, double b) { return a - b; }};
const Binary product = {"mul.Tensor", [](double a, double b) { return a * b; }};

}  // namespace

TEST_CASE("any strides, offsets and broadcasts give the elementwise result") {
  Samples samples(1);
  for (int i = 0; i < 400; ++i) {
    const Ints sizes = samples.sizes(i % 10 == 0 ? 20000 : 2000);
    const DType dtype = i % 2 == 0 ? DType::float32 : kr::each_real_dtype[1 + samples.below(9)];
    const Tensor whole = samples.whole(sizes, dtype, 0, 100);
    const Tensor part = samples.whole(samples.broadcastable_to(sizes), dtype, 0, 100);
    const Binary& op = i % 3 == 0 ? orderings[2] : difference;
    const bool is_swapped = samples.below(2) == 0;
    check_binary(op, is_swapped ? part : whole, is_swapped ? whole : part);
  }
}

TEST_CASE("a row, a column and a channel broadcast over contiguous tensors") {
  Samples samples(2);
  for (const Ints& sizes : {Ints{2, 40, 3}, Ints{2, 70, 64}, Ints{1, 3, 9000}}) {
    const Tensor x = tensor_of(elements(samples.whole(sizes, DType::float32, -9, 9)), sizes);
    for (const Ints& other : {Ints{sizes[2]}, Ints{sizes[1], 1}, Ints{sizes[0], 1, sizes[2]}}) {
      check_binary(product, x,
                   tensor_of(elements(samples.whole(other, DType::float32, -9, 9)), other));
    }
  }
}

TEST_CASE("an in-place result changes its own elements and none around them") {
  for (const DType dtype : single_dtypes) {
    for (int64_t count = 1; count < 40; ++count) {
      for (const int64_t step : {1, 2}) {
        const Tensor all = tensor_of(Reals(100, 1), dtype);
        aten("add_.Tensor", all.restrided({count}, {step}, 3), 4);
        check_elements(all, tabulate({100}, [&](const Ints& at) {
                         const int64_t i = at[0] - 3;
                         return i >= 0 && i < count * step && i % step == 0 ? 5 : 1;
                       }));
      }
    }
  }
}

TEST_CASE("arithmetic and comparisons serve every dtype") {
  Samples samples(3);
  for (const DType dtype : kr::each_real_dtype) {
    const Tensor a = samples.whole({3, 19}, dtype, -3, 3);
    const Tensor b = samples.whole({3, 19}, dtype, -3, 3);
    for (const Binary& op : orderings) {
      check_binary(op, a, b);
    }
    check_binary(sum, a, b);
    check_binary(product, a, b);
  }
}

TEST_CASE("NaN is unordered, and wins in maximum and minimum") {
  const Reals special = {not_a_number, -inf, -1, -0.0, 0, 1, inf};
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::bfloat16}) {
    for (const Binary& op : orderings) {
      check_binary(op, tensor_of(special, {7, 1}, dtype), tensor_of(special, dtype));
    }
  }
}

TEST_CASE("where takes each element from the side that its condition names") {
  Samples samples(4);
  for (int i = 0; i < 100; ++i) {
    const Ints sizes = samples.sizes(1500);
    const DType dtype = kr::each_real_dtype[i % 10];
    const Tensor condition = samples.whole(samples.broadcastable_to(sizes), DType::boolean, 0, 1);
    const Tensor a = samples.whole(sizes, dtype, 0, 100);
    const Tensor b = samples.whole(samples.broadcastable_to(sizes), dtype, 0, 100);
    check_elements(aten("where.self", condition, a, b), tabulate(sizes, [&](const Ints& at) {
                     return element(element(condition, at) != 0 ? a : b, at);
                   }));
  }
}

TEST_CASE("alpha scales the second operand") {
  for (const DType dtype : {DType::float32, DType::float16, DType::float64, DType::int32}) {
    const Tensor a = tensor_of({10, 20, 30}, dtype);
    const Tensor b = tensor_of({1, 2, -3}, dtype);
    check_elements(aten("add.Tensor", a, b, 2), {12, 24, 24});
    check_elements(aten("sub.Tensor", a, b, 3), {7, 14, 39});
    check_elements(aten("sub.Tensor", a, 2, 3), {4, 14, 24});
  }
}

TEST_CASE("a number keeps its digits in a product with float16, but not in a comparison") {
  check_elements(aten("mul.Tensor", tensor_of({0.25}, DType::float16), 100000), {25000});
  check_elements(aten("eq.Tensor", tensor_of({0.1}, DType::float16), 0.1), {1});
}

TEST_CASE("tensors with no elements or no dimensions are operands too") {
  CHECK(sizes_of(aten("add.Tensor", tensor_of({}, {0, 3}), tensor_of({1, 2, 3}))) == Ints{0, 3});
  for (const DType dtype : single_dtypes) {
    check_elements(aten("mul.Tensor", tensor_of({3}, Ints{}, dtype), tensor_of({4}, Ints{}, dtype)),
                   {12});
  }
}

TEST_CASE("clamp and its relatives pass NaN through") {
  const Tensor x = tensor_of({-inf, -2, 0.5, 2, inf, not_a_number});
  check_elements(aten("clamp", x, -1, 1), {-1, -1, 0.5, 1, 1, not_a_number});
  check_elements(aten("clamp", x, std::nullopt, 1), {-inf, -2, 0.5, 1, 1, not_a_number});
  check_elements(aten("clamp", x, 0, std::nullopt), {0, 0, 0.5, 2, inf, not_a_number});
  check_elements(aten("clamp", x, 3, 1), {1, 1, 1, 1, 1, not_a_number});
  check_elements(aten("hardtanh", x, 0, 6), {0, 0, 0.5, 2, 6, not_a_number});
  check_elements(aten("relu", x), {0, 0, 0.5, 2, inf, not_a_number});
  check_elements(aten("leaky_relu", x, 0.25), {-inf, -0.5, 0.5, 2, inf, not_a_number});
}

TEST_CASE("powers and angles match the C library") {
  Samples samples(5);
  for (const DType dtype : {DType::float32, DType::float64, DType::bfloat16}) {
    const Tensor x = samples.real({50}, dtype, 0.1, 4);
    const Tensor y = samples.real({50}, dtype, -3, 3);
    check_binary({"pow.Tensor_Tensor", [](double a, double b) { return std::pow(a, b); }}, x, y,
                 tolerance_of(dtype));
    check_binary({"atan2", [](double a, double b) { return std::atan2(a, b); }}, y, x,
                 tolerance_of(dtype));
    check_binary({"div.Tensor", [](double a, double b) { return a / b; }}, y, x,
                 tolerance_of(dtype));
    for (const double exponent : {2.0, 3.0, 0.5, -0.5, -1.0, 1.75, 0.0}) {
      check_elements(
          aten("pow.Tensor_Scalar", x, exponent),
          tabulate({50}, [&](const Ints& at) { return std::pow(element(x, at), exponent); }),
          tolerance_of(dtype));
    }
  }
}
