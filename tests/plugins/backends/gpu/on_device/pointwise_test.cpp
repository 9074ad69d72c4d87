#include <keyrail/aten.hpp>

#include "agreement.hpp"

namespace {

using kr::DType;
using Names = std::initializer_list<const char*>;

const std::vector<Ints> shapes = {{}, {0, 3}, {1}, {37}, {5, 48}, {3, 7, 160}};

void agree_on_one(Within limit, const char* op, DType dtype,
                  const std::vector<kr::Value>& rest = {}) {
  std::vector<kr::Tensor> inputs = {special_values(dtype), kr::slice(special_values(dtype), 0, 1)};
  for (const Ints& sizes : shapes) {
    for (const Layout layout : layouts) {
      inputs.push_back(sample(sizes, dtype, layout));
    }
  }
  for (const kr::Tensor& input : inputs) {
    std::vector<kr::Value> args = {input};
    args.insert(args.end(), rest.begin(), rest.end());
    agree(limit, op, args);
  }
}

// A zero in the second operand of integers would be an error for some operators.
void agree_on_two(Within limit, const char* op, DType dtype,
                  const std::vector<kr::Value>& rest = {}) {
  const auto check = [&](const kr::Value& left, kr::Value right) {
    if (right.is_tensor() && kr::is_integer(dtype)) {
      kr::masked_fill_(right.tensor(), right.tensor() == 0, 3);
    }
    std::vector<kr::Value> args = {left, right};
    args.insert(args.end(), rest.begin(), rest.end());
    agree(limit, op, args);
  };
  for (const Ints& sizes : shapes) {
    for (const Layout layout : layouts) {
      check(sample(sizes, dtype, layout), sample(sizes, dtype));
    }
  }
  for (const Ints& narrow : std::vector<Ints>{{}, {32}, {6, 1}, {4, 1, 32}, {4, 1, 1}}) {
    check(sample({4, 6, 32}, dtype), sample(narrow, dtype));
    check(sample(narrow, dtype), sample({4, 6, 32}, dtype, Layout::padded));
  }
  check(kr::unsqueeze(special_values(dtype), 1), special_values(dtype));
  const kr::Value number = kr::is_floating(dtype)  ? kr::Value(0.3)
                           : kr::is_integer(dtype) ? kr::Value(3)
                                                   : kr::Value(true);
  check(sample({64}, dtype), number);
  check(sample({63}, dtype), number);
}

}  // namespace

TEST_CASE("functions of one tensor agree with the cpu") {
  for (const DType dtype : numbers) {
    for (const char* op : Names{"abs", "neg", "floor", "ceil", "round", "trunc"}) {
      agree_on_one(Within::nothing, op, dtype);
    }
  }
  for (const DType dtype : floats) {
    for (const char* op : Names{"exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "reciprocal",
                                "sin", "cos", "tanh", "erf"}) {
      agree_on_one(Within::rounding, op, dtype);
    }
    for (const double exponent : {2.0, 3.0, 0.5, -0.5, -1.0, 1.7}) {
      agree_on_one(Within::rounding, "pow.Tensor_Scalar", dtype, {exponent});
    }
  }
  for (const DType dtype : integers) {
    agree_on_one(Within::nothing, "bitwise_not", dtype);
  }
  agree_on_one(Within::nothing, "bitwise_not", DType::boolean);
}

TEST_CASE("activations agree with the cpu") {
  for (const DType dtype : floats) {
    for (const char* op : Names{"relu", "sigmoid", "silu", "gelu", "hardsigmoid", "hardswish",
                                "hardtanh", "leaky_relu"}) {
      agree_on_one(Within::rounding, op, dtype);
    }
    agree_on_one(Within::rounding, "gelu", dtype, {"tanh"});
    agree_on_one(Within::rounding, "clamp", dtype, {-0.25, none});
    agree_on_one(Within::rounding, "clamp", dtype, {none, 0.75});
    agree_on_one(Within::rounding, "clamp", dtype, {1, -1});
  }
}

TEST_CASE("arithmetic and comparisons agree with the cpu") {
  for (const DType dtype : kr::each_real_dtype) {
    for (const char* op : Names{"add.Tensor", "mul.Tensor", "eq.Tensor", "ne.Tensor", "lt.Tensor",
                                "le.Tensor", "gt.Tensor", "ge.Tensor"}) {
      agree_on_two(Within::nothing, op, dtype);
    }
    // Either zero may be the greater.
    agree_on_two(Within::rounding, "maximum", dtype);
    agree_on_two(Within::rounding, "minimum", dtype);
    if (!kr::is_floating(dtype)) {
      for (const char* op :
           Names{"bitwise_and.Tensor", "bitwise_or.Tensor", "bitwise_xor.Tensor"}) {
        agree_on_two(Within::nothing, op, dtype);
      }
    }
  }
  for (const DType dtype : numbers) {
    agree_on_two(Within::nothing, "sub.Tensor", dtype);
    agree_on_two(Within::rounding, "add.Tensor", dtype, {3});
    agree_on_two(Within::rounding, "sub.Tensor", dtype, {2});
  }
}

TEST_CASE("quotients and powers agree with the cpu") {
  for (const DType dtype : numbers) {
    agree_on_two(Within::nothing, "div.Tensor", dtype);
    agree_on_two(Within::nothing, "div.Tensor_mode", dtype, {"floor"});
    agree_on_two(Within::nothing, "div.Tensor_mode", dtype, {"trunc"});
    agree_on_two(Within::nothing, "remainder.Tensor", dtype);
    agree_on_two(Within::nothing, "fmod.Tensor", dtype);
    agree_on_two(Within::rounding, "pow.Tensor_Tensor", dtype);
    agree_on_two(Within::rounding, "atan2", dtype);
  }
}

TEST_CASE("where chooses among tensors and numbers") {
  for (const DType dtype : kr::each_real_dtype) {
    const kr::Value number = dtype == DType::boolean ? kr::Value(true) : kr::Value(7);
    for (const Layout layout : layouts) {
      const kr::Tensor truths = sample({6, 32}, DType::boolean, layout);
      const kr::Tensor x = sample({6, 32}, dtype);
      agree(Within::nothing, "where.self", {truths, x, special_sample({32}, dtype)});
      agree(Within::nothing, "where.self", {truths, number, x});
      agree(Within::nothing, "where.self",
            {sample({6, 1}, DType::boolean), sample({6, 32}, dtype, layout), number});
    }
  }
}

TEST_CASE("an operator in place writes only its own elements") {
  for (const DType dtype : kr::each_real_dtype) {
    for (const Layout layout : layouts) {
      agree(Within::nothing, "mul_.Tensor", {sample({9, 48}, dtype, layout), sample({48}, dtype)});
    }
  }
}

TEST_CASE("a long tensor that is no whole number of vectors is done to its end") {
  for (const DType dtype : {DType::float32, DType::float16, DType::boolean}) {
    const Ints sizes = {(1 << 20) + 3};
    agree(Within::nothing, "add_.Tensor", {sample(sizes, dtype), sample(sizes, dtype)});
    agree(Within::nothing, "lt.Tensor", {sample(sizes, dtype), sample({}, dtype)});
  }
}

TEST_CASE("operands that are packed along different dimensions agree with the cpu") {
  for (const DType dtype : {DType::float32, DType::float16, DType::int64, DType::boolean}) {
    for (const Ints& sizes : std::vector<Ints>{{64, 64}, {128, 3, 128}, {2, 64, 8, 8}}) {
      for (const Layout layout : {Layout::transposed, Layout::channels_last}) {
        agree(Within::nothing, "mul_.Tensor", {sample(sizes, dtype), sample(sizes, dtype, layout)});
      }
    }
  }
}

TEST_CASE("a loop of many dimensions that do not merge agrees with the cpu") {
  const Ints sizes = {2, 3, 2, 2, 3, 2, 2, 2, 3, 4};
  agree(Within::nothing, "add.Tensor",
        {sample(sizes, DType::float32), sample(sizes, DType::float32, Layout::transposed)});
  agree(Within::nothing, "argmax", {sample(sizes, DType::float32, Layout::transposed)});
}
