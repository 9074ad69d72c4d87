// In float64 the cpu has no kernel for these, so each case tries a decomposition and then a kernel.
#include <keyrail/aten.hpp>
#include <keyrail/fused.hpp>

#include <cmath>
#include <functional>
#include <map>

#include "support/checks.hpp"

namespace {

using kr::DType;
using kr::Tensor;

constexpr std::array both_dtypes = {DType::float64, DType::float32};

Tensor values(kr::List<double> elements, kr::IntList sizes, DType dtype = DType::float32) {
  return Tensor::of<double>(elements, sizes).to(dtype);
}

Tensor shaped(kr::IntList sizes, DType dtype = DType::float32) {
  return Tensor::empty(sizes, dtype, kr::Device("meta"));
}

Ints strides_of(const Tensor& tensor) { return {tensor.strides().begin(), tensor.strides().end()}; }

void check_close(const Tensor& actual, const std::vector<double>& expected) {
  const auto elements = actual.to_vector<double>();
  REQUIRE(elements.size() == expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    CHECK(elements[i] == doctest::Approx(expected[i]).epsilon(1e-5));
  }
}

Tensor project(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
               const Tensor& residual = {}, std::string_view activation = "none") {
  return kr::Operator("fused::linear").call(x, weight, bias, residual, activation);
}

Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& scale = {},
                const Tensor& bias = {}, const Tensor& residual = {}, int64_t groups = 1) {
  return kr::Operator("fused::convolution")
      .call(x, weight, scale, bias, residual, kr::IntList{1}, kr::IntList{0}, kr::IntList{1},
            groups, "relu");
}

Tensor pointwise(kr::TensorList inputs, std::string_view program, kr::FloatList numbers = {}) {
  return kr::Operator("fused::pointwise").call(inputs, program, numbers);
}

double gate(double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }

const std::map<std::string_view, std::function<double(double)>> unary_functions = {
    {"none", [](double x) { return x; }},
    {"relu", [](double x) { return std::max(x, 0.0); }},
    {"relu6", [](double x) { return std::clamp(x, 0.0, 6.0); }},
    {"hardswish", [](double x) { return x * gate(x); }},
    {"hardsigmoid", gate},
    {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"tanh", [](double x) { return std::tanh(x); }},
    {"silu", [](double x) { return x / (1 + std::exp(-x)); }},
    {"gelu", [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }},
    {"gelu_tanh",
     [](double x) { return x / 2 * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))); }},
    {"elu", [](double x) { return x > 0 ? x : std::expm1(x); }},
    {"abs", [](double x) { return std::abs(x); }},
    {"neg", [](double x) { return -x; }},
    {"exp", [](double x) { return std::exp(x); }},
    {"expm1", [](double x) { return std::expm1(x); }},
    {"log", [](double x) { return std::log(x); }},
    {"log1p", [](double x) { return std::log1p(x); }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
    {"rsqrt", [](double x) { return 1 / std::sqrt(x); }},
    {"reciprocal", [](double x) { return 1 / x; }},
    {"square", [](double x) { return x * x; }},
    {"cube", [](double x) { return x * x * x; }},
    {"sin", [](double x) { return std::sin(x); }},
    {"cos", [](double x) { return std::cos(x); }},
    {"erf", [](double x) { return std::erf(x); }}};

}  // namespace

TEST_CASE("linear adds the bias and the residual before the activation") {
  for (const DType dtype : both_dtypes) {
    const Tensor weight = kr::t(values({1, 0, -1, 2, 1, -1}, {2, 3}, dtype));
    const Tensor result =
        project(values({1, 2}, {1, 2}, dtype), weight, values({1, 2, 3}, {3}, dtype),
                values({10, 20, -30}, {1, 3}, dtype), "relu");
    check_close(result, {16, 24, 0});
  }
}

TEST_CASE("each activation follows its formula") {
  for (const DType dtype : both_dtypes) {
    for (const std::string_view name : kr::fused::activation_names) {
      CAPTURE(name);
      const auto& f = unary_functions.at(name);
      check_close(
          project(values({-1.5, 0.5, 7}, {3, 1}, dtype), values({1}, {1, 1}, dtype), {}, {}, name),
          {f(-1.5), f(0.5), f(7)});
    }
  }
}

TEST_CASE("convolution scales, shifts and adds the residual, and puts the channels last") {
  for (const DType dtype : both_dtypes) {
    const Tensor result =
        convolve(values({1, 2, 3}, {1, 1, 3}, dtype), values({1, 1, 1, -1}, {2, 1, 2}, dtype),
                 values({2, 3}, {2}, dtype), values({1, 0}, {2}, dtype),
                 values({0, 10, 1, 5}, {1, 2, 2}, dtype));
    check_close(result, {7, 21, 0, 2});
    CHECK(result.stride(1) == 1);
    CHECK(result.stride(2) == 2);
  }
  CHECK(strides_of(convolve(shaped({2, 3, 5, 6}), shaped({4, 3, 2, 2}))) == Ints{80, 1, 20, 4});
}

TEST_CASE("a program broadcasts its inputs, and its result follows their layout") {
  for (const DType dtype : both_dtypes) {
    const Tensor x = kr::t(values({1, 2, 3, 4, 5, 6}, {3, 2}, dtype));
    const Tensor result =
        pointwise({values({1, 2}, {2, 1}, dtype), x},
                  "t0 = sub(n0, x0); t1 = mul(t0, x1); t2 = clamp(t1, n0, n1)", {10, 40});
    check_close(result, {10, 27, 40, 16, 32, 40});
    CHECK(strides_of(result) == Ints{1, 2});
  }
}

TEST_CASE("each function of a program follows its formula") {
  for (const DType dtype : both_dtypes) {
    const Tensor x = values({0.25, 2}, {2}, dtype);
    for (const auto& [name, f] : unary_functions) {
      if (kr::fused::Program::operand_count(name) == 1) {
        const std::string program = kr::text("t0 = ", name, "(x0)");
        CAPTURE(program);
        check_close(pointwise({x}, program), {f(0.25), f(2)});
      }
    }
    check_close(pointwise({x}, "t0 = add(x0, n0); t1 = div(t0, x0)", {1}), {5, 1.5});
    check_close(pointwise({x}, "t0 = pow(n0, x0)", {16}), {2, 256});
    check_close(pointwise({x}, "t0 = maximum(x0, n0); t1 = minimum(t0, n1)", {1, 1.5}), {1, 1.5});
    check_close(pointwise({x - 1}, "t0 = leaky_relu(x0, n0)", {0.5}), {-0.375, 1});
  }
}

TEST_CASE("wrong arguments are refused, with the cause") {
  const Tensor x = shaped({2, 3});
  CHECK(error_of([&] { project(x, shaped({4, 2})); }) == Contains("a weight of [out, in]"));
  CHECK(error_of([&] { project(x, shaped({4, 3}, DType::float64)); }) == Contains("one dtype"));
  CHECK(error_of([&] { project(x, x, shaped({3})); }) == Contains("bias must have the sizes [2]"));
  CHECK(error_of([&] { project(x, x, {}, x); }) == Contains("residual must have the sizes [2, 2]"));
  CHECK(error_of([&] { project(x, x, {}, {}, "swish"); }) == Contains("one of none, relu, relu6"));

  const Tensor image = shaped({1, 4, 3});
  CHECK(error_of([&] { convolve(image, x); }) == Contains("both be 3-d or both be 4-d"));
  CHECK(error_of([&] { convolve(image, shaped({2, 3, 1})); }) == Contains("takes 3 channels"));
  CHECK(error_of([&] { convolve(image, shaped({2, 4, 5})); }) == Contains("the kernel spans 5"));
  CHECK(error_of([&] { convolve(image, image, x); }) == Contains("scale must have the sizes [1]"));
  CHECK(error_of([&] { convolve(image, image, {}, {}, {}, 0); }) == Contains("groups must be"));

  CHECK(error_of([&] { pointwise({}, "t0 = neg(x0)"); }) == Contains("expected 1 to 8 inputs"));
  CHECK(error_of([&] { pointwise({x, shaped({2})}, "t0 = neg(x0)"); }) == Contains("broadcast"));
  CHECK(error_of([&] { pointwise({x}, ""); }) == Contains("expected \"t0 = \""));
  CHECK(error_of([&] { pointwise({x}, "t0 = nag(x0)"); }) == Contains("the name of a function"));
  CHECK(error_of([&] { pointwise({x}, "t0 = add(x0)"); }) == Contains("expected \", \""));
  for (const char* operand : {"x1", "n0", "t1", "x", "y0", "x-1", "x99999999999"}) {
    CHECK(error_of([&] { pointwise({x}, kr::text("t0 = neg(x0); t1 = neg(", operand, ")")); }) ==
          Contains("in step 1 of the program, expected one of 1 inputs"));
  }
}
