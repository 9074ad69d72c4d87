#include "declarations.hpp"
#include "rules/derived_forms.hpp"

namespace keyrail::aten {
namespace {

void check_alpha(const Call& call, DType dtype) {
  const auto alpha = call.arg<Scalar>(2);
  if (alpha.is_bool() ? dtype != DType::boolean : alpha.is_floating() && !is_floating(dtype)) {
    fail(ErrorKind::type, "alpha cannot be ", alpha, " when the result is ", dtype);
  }
}

void check_subtraction(const Call& call, DType dtype) {
  for (const kr_value& value : call.args().first(2)) {
    if (value.kind == KR_KIND_BOOL ||
        (value.kind == KR_KIND_TENSOR && value.as.tensor->dtype == KR_BOOL)) {
      fail(ErrorKind::type, "bools cannot be subtracted; use logical_xor, or logical_not to ",
           "invert a mask");
    }
  }
  check_alpha(call, dtype);
}

Tensor rsub(const Tensor& x, const Tensor& other, Scalar alpha) { return sub(other, x, alpha); }

// With no rounding mode this is true division, which promotes differently.
constexpr Pointwise rounded_division{.dtypes = numeric_dtypes, .operands = 2};

// PyTorch rounds a 16-bit quotient before it truncates it, unless the divisor is a single number.
bool truncates_rounded_quotient(const Call& call) {
  const Operand divisor(call.args()[1]);
  return call.arg<std::optional<std::string_view>>(2) == "trunc" && divisor.is_tensor() &&
         divisor.tensor().numel() > 1 && is_half(result_type(call.args().first(2)));
}

void div_mode_shape(Shapes& out) {
  const auto mode = out.arg<std::optional<std::string_view>>(2);
  if (!mode || truncates_rounded_quotient(out)) {
    out.decline();
  } else if (*mode == "trunc" || *mode == "floor") {
    pointwise_shape(out, rounded_division);
  } else {
    fail(ErrorKind::value, R"(expected the rounding mode None, "trunc" or "floor", got ")",
         printable(*mode), '"');
  }
}

Results adapt_div_mode(Call& call) {
  if (truncates_rounded_quotient(call)) {
    return trunc_(call.arg<Operand>(0) / call.arg<Operand>(1));
  }
  if (call.args()[2].kind != KR_KIND_NONE) {
    return adapt_pointwise(call, rounded_division);
  }
  static const Operator true_division("aten::div.Tensor");
  return forward(call, true_division, call.args().first(2));
}

Tensor floor_divide(const Tensor& x, const Tensor& y) { return div(x, y, "floor"); }

void check_exponent(const Call& call, DType dtype) {
  const auto exponent = call.arg<Scalar>(1);
  if (!is_floating(dtype) && exponent.to<int64_t>() < 0) {
    fail(ErrorKind::value, "integers cannot be raised to the negative integer power ", exponent);
  }
}

Tensor scalar_power(const Tensor& x, Scalar exponent) {
  const auto power = exponent.to<double>();
  if (power == 0) {
    return ones_like(x);
  }
  if (power == 1) {
    return clone(x);
  }
  if (power == 2) {
    return x * x;
  }
  if (power == 3) {
    return x * x * x;
  }
  if (power == 0.5) {
    return sqrt(x);
  }
  if (power == -0.5) {
    return rsqrt(x);
  }
  return pow(Operand(x), Operand(exponent));
}

Tensor square(const Tensor& x) { return pow(x, 2); }

Tensor reciprocal(const Tensor& x) { return 1 / x; }

Tensor unchanged(const Tensor& x) {
  check_dtype(x.dtype(), ~dtype_set({DType::boolean}));
  return x;
}

Tensor sign(const Tensor& x) {
  return x.dtype() == DType::boolean ? clone(x) : (x > 0).to(x.dtype()) - (x < 0).to(x.dtype());
}

Tensor addcmul(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value) {
  return x + a * cast_number(value, x.dtype()) * b;
}

Tensor addcdiv(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value) {
  return x + a * value / b;
}

// The weight must not promote integers into something that can be interpolated.
void check_ends(const Call& call, DType /*dtype*/) {
  check_dtype(result_type(call.args().first(2)), floating_dtypes);
}

// From the nearer end, so that weights of 0 and 1 give the ends exactly.
Tensor lerp(const Tensor& start, const Tensor& end, const Tensor& weight) {
  const Tensor span = end - start;
  return where(abs(weight) < 0.5, start + weight * span, end - (1 - weight) * span);
}

void add_sums(Declarations& ops) {
  ops.primitive("add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor")
      .pointwise({.check = check_alpha})
      .with_inplace()
      .with_out("out");
  ops.alias("add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor", "add.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.primitive("sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor")
      .pointwise({.check = check_subtraction})
      .with_inplace()
      .with_out("out");
  ops.alias("sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor", "sub.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.composite("rsub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor", rsub)
      .pointwise({.check = check_subtraction});
  ops.alias("rsub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor", "rsub.Tensor");
  ops.composite("lerp.Tensor(Tensor self, Tensor end, Tensor weight) -> Tensor", lerp)
      .pointwise({.dtypes = floating_dtypes, .check = check_ends})
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor", "lerp.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
}

void add_products(Declarations& ops) {
  ops.primitive("mul.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise()
      .with_inplace()
      .with_out("out");
  ops.alias("mul.Scalar(Tensor self, Scalar other) -> Tensor", "mul.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.composite("addcmul(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor",
                addcmul)
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("out");
  ops.primitive("pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor")
      .pointwise(on_numbers)
      .with_inplace("pow_.Tensor")
      .with_out("Tensor_Tensor_out");
  ops.composite("pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor", scalar_power)
      .pointwise({.operands = 2, .check = check_exponent})
      .with_inplace("pow_.Scalar")
      .with_out("Tensor_Scalar_out");
  ops.alias("pow.Scalar(Scalar self, Tensor exponent) -> Tensor", "pow.Tensor_Tensor")
      .with_out("Scalar_out");
  ops.composite("square(Tensor self) -> Tensor", square).with_inplace().with_out("out");
}

void add_quotients(Declarations& ops) {
  ops.primitive("div.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.alias("div.Scalar(Tensor self, Scalar other) -> Tensor", "div.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.primitive("div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor")
      .pointwise(rounded_division)
      .shape(div_mode_shape)
      .adapter(adapt_div_mode)
      .with_inplace()
      .with_out("out_mode");
  ops.alias("div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor",
            "div.Tensor_mode")
      .with_inplace()
      .with_out("Scalar_mode_out");
  ops.composite("floor_divide(Tensor self, Tensor other) -> Tensor", floor_divide)
      .pointwise(on_numbers)
      .with_inplace("floor_divide_.Tensor")
      .with_out("out");
  ops.alias("floor_divide.Scalar(Tensor self, Scalar other) -> Tensor", "floor_divide")
      .with_inplace();
  ops.primitive("remainder.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("remainder.Scalar(Tensor self, Scalar other) -> Tensor", "remainder.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("remainder.Scalar_Tensor(Scalar self, Tensor other) -> Tensor", "remainder.Tensor");
  ops.primitive("fmod.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("fmod.Scalar(Tensor self, Scalar other) -> Tensor", "fmod.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.composite("reciprocal(Tensor self) -> Tensor", reciprocal)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("addcdiv(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor",
                addcdiv)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
}

void add_signs(Declarations& ops) {
  ops.primitive("abs(Tensor self) -> Tensor").pointwise(on_numbers).with_inplace().with_out("out");
  ops.primitive("neg(Tensor self) -> Tensor").pointwise(on_numbers).with_inplace().with_out("out");
  ops.composite("positive(Tensor(a) self) -> Tensor(a)", unchanged);
  ops.composite("sign(Tensor self) -> Tensor", sign).pointwise().with_inplace().with_out("out");
  ops.alias("sgn(Tensor self) -> Tensor", "sign").with_inplace().with_out("out");
}

}  // namespace

void declare_arithmetic(Declarations& ops) {
  add_sums(ops);
  add_products(ops);
  add_quotients(ops);
  add_signs(ops);
}

}  // namespace keyrail::aten
