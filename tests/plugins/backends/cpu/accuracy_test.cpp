// float32 functions against the C library's float64 ones, over the whole range of floats.
#include <algorithm>

#include "samples.hpp"

namespace {

struct Function {
  const char* name;
  double (*reference)(double);
  /// In units in the last place.
  double bound;
};

// As in PyTorch, a result that would be subnormal is 0, since e^-x has overflowed.
double sigmoid(double x) { return 1 / (1 + (-x > std::log(0x1p128) ? inf : std::exp(-x))); }
double hard_gate(double x) {
  return std::isnan(x) ? x : std::clamp(stored_as(DType::float32, x + 3), 0.0, 6.0);
}

const std::vector<Function> functions = {
    {"abs", [](double x) { return std::abs(x); }, 0},
    {"neg", [](double x) { return -x; }, 0},
    {"floor", [](double x) { return std::floor(x); }, 0},
    {"ceil", [](double x) { return std::ceil(x); }, 0},
    {"round", [](double x) { return std::nearbyint(x); }, 0},
    {"trunc", [](double x) { return std::trunc(x); }, 0},
    {"sqrt", [](double x) { return std::sqrt(x); }, 0.5},
    {"reciprocal", [](double x) { return 1 / x; }, 0.5},
    {"rsqrt", [](double x) { return 1 / std::sqrt(x); }, 2},
    {"exp", [](double x) { return std::exp(x); }, 2},
    {"expm1", [](double x) { return std::expm1(x); }, 4},
    {"log", [](double x) { return std::log(x); }, 2},
    {"log1p", [](double x) { return std::log1p(x); }, 3},
    {"sin", [](double x) { return std::sin(x); }, 4},
    {"cos", [](double x) { return std::cos(x); }, 4},
    {"tanh", [](double x) { return std::tanh(x); }, 4},
    {"erf", [](double x) { return std::erf(x); }, 3},
    {"sigmoid", sigmoid, 3},
    {"silu", [](double x) { return x * sigmoid(x); }, 4},
    {"gelu", [](double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }, 8},
    {"hardsigmoid", [](double x) { return hard_gate(x) / 6; }, 0.5},
    {"hardswish", [](double x) { return stored_as(DType::float32, x * hard_gate(x)) / 6; }, 0.5},
};

std::vector<float> sample_floats() {
  std::vector<float> values;
  const auto add_with_neighbours = [&](double value) {
    const auto x = static_cast<float>(value);
    for (const float near : {std::nextafter(x, 0.0F), x, std::nextafter(x, HUGE_VALF)}) {
      values.insert(values.end(), {near, -near});
    }
  };
  for (const double edge :
       {0.0, 0x1p-126, 0.5, 1.0, 1.5, 2.5, 3.0, 88.7228, 103.972, 0x1p23, inf, not_a_number}) {
    add_with_neighbours(edge);
  }
  for (int quarter = 1; quarter < 30000; quarter += 1 + quarter / 500) {
    add_with_neighbours(quarter * std::acos(0.0));
  }
  for (uint64_t bits = 0; bits < uint64_t{1} << 32U; bits += 49999) {
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  for (int i = -10000; i < 10000; ++i) {
    values.push_back(static_cast<float>(i) * 0.00173F);
  }
  return values;
}

// NaN, infinities and zeros must be matched exactly, sign and all.
double error_in_last_place(float actual, double exact) {
  const auto nearest = static_cast<float>(exact);
  if (std::isnan(exact) || std::isnan(actual)) {
    return std::isnan(exact) == std::isnan(actual) ? 0 : inf;
  }
  if (std::isinf(nearest) || exact == 0) {
    return actual == nearest && std::signbit(actual) == std::signbit(nearest) ? 0 : inf;
  }
  return std::abs(actual - exact) / std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
}

}  // namespace

TEST_CASE("float32 functions are within a few units in the last place everywhere") {
  const std::vector<float> inputs = sample_floats();
  const Tensor x = Tensor::of<float>(inputs);
  for (const Function& function : functions) {
    const Tensor y = aten(function.name, x);
    const float* const results = y.data<float>();
    double worst = 0;
    size_t worst_at = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double error = error_in_last_place(results[i], function.reference(inputs[i]));
      if (error > worst) {
        worst = error;
        worst_at = i;
      }
    }
    INFO(kr::text(function.name, "(", inputs[worst_at], ") gave ", results[worst_at]));
    CHECK(worst <= function.bound);
  }
}

TEST_CASE("the other floating dtypes compute the same functions") {
  Samples samples(1);
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float64}) {
    const Tensor x = samples.real({7, 30}, dtype, -5, 5);
    for (const Function& function : functions) {
      INFO(std::string(function.name));
      check_elements(
          aten(function.name, x),
          tabulate({7, 30}, [&](const Ints& at) { return function.reference(element(x, at)); }),
          std::max(tolerance_of(dtype),
                   std::string_view(function.name).starts_with("hard") ? 0x1p-20 : 0));
    }
  }
}

TEST_CASE("gelu with approximate='tanh' follows that formula") {
  const Tensor x = Samples(2).real({2000}, DType::float32, -12, 12);
  const Reals expected = tabulate({2000}, [&](const Ints& at) {
    const double v = element(x, at);
    return v / 2 * (1 + std::tanh(std::sqrt(1 / std::acos(0.0)) * (v + 0.044715 * v * v * v)));
  });
  check_elements(aten("gelu", x, "tanh"), expected, 0x1p-22);
  check_elements(aten("gelu", tensor_of({inf, 1e30, -1e30, not_a_number}), "tanh"),
                 {inf, 1e30, 0, not_a_number});
}

TEST_CASE("float32 pow is within one unit in the last place, and knows the special cases") {
  const Reals values = {not_a_number, -inf,  -1e30, -3,        -2, -1,     -0.5, -0.0, 0,
                        1e-44,        1e-20, 0.3,   0.9999999, 1,  1.0001, 2,    2.5,  17,
                        127.9,        1e6,   1e9,   3e38,      inf};
  const int64_t count = std::ssize(values);
  const Tensor bases = tensor_of(values, {count, 1});
  const Tensor exponents = tensor_of(values);
  const Tensor powers = aten("pow.Tensor_Tensor", bases, exponents);
  for_each_position({count, count}, [&](const Ints& at) {
    const double x = element(bases, at);
    const double y = element(exponents, at);
    INFO(kr::text("pow(", x, ", ", y, ")"));
    CHECK(error_in_last_place(static_cast<float>(element(powers, at)), std::pow(x, y)) <= 1);
  });
}
