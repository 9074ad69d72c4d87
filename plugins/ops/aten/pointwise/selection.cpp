// Operators that choose each element from among their operands.
#include "declarations.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

void check_bounds(const Call& call, DType dtype) {
  const Operand low(call.args()[1]);
  const Operand high(call.args()[2]);
  if (low.is_none() && high.is_none()) {
    fail(ErrorKind::value, "min and max are both None; give at least one");
  }
  if (!low.is_none() && !high.is_none()) {
    check_dtype(dtype, numeric_dtypes);
  }
  for (const Operand& bound : {low, high}) {
    if (is_integer(dtype) && !bound.is_none() && !bound.is_tensor()) {
      check_fits(bound.number(), dtype);
    }
  }
}

constexpr Pointwise clamping{.operands = 3, .check = check_bounds};

Tensor bounded(const Tensor& x, Operand low, Operand high) {
  const Tensor raised = low.is_none() ? x : maximum(x, low);
  return high.is_none() ? raised : minimum(raised, high);
}

Tensor at_least(const Tensor& x, Scalar low) { return clamp(x, low); }
Tensor at_most(const Tensor& x, Scalar high) { return clamp(x, std::nullopt, high); }

Tensor fmax(const Tensor& x, const Tensor& y) { return where((x >= y) | isnan(y), x, y); }
Tensor fmin(const Tensor& x, const Tensor& y) { return where((x <= y) | isnan(y), x, y); }

void check_one_dtype(const Call& call, DType /*dtype*/) {
  const Operand x(call.args()[0]);
  const Operand at_zero(call.args()[1]);
  if (x.is_tensor() && at_zero.is_tensor()) {
    require_same_dtype("values", at_zero.tensor(), "self", x.tensor());
  }
}

Tensor unit_step(const Tensor& x, const Tensor& at_zero) {
  return where(x == 0, at_zero, (x > 0).to(x.dtype()));
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, Scalar value) {
  if (mask.dtype() != DType::boolean) {
    fail(ErrorKind::type, "expected a mask of bool, got ", mask);
  }
  check_fits(value, x.dtype());
  return where(mask, cast_number(value, x.dtype()), x).contiguous();
}

Tensor masked_fill_from(const Tensor& x, const Tensor& mask, const Tensor& value) {
  if (value.dim() != 0 || mask.dtype() != DType::boolean) {
    fail(ErrorKind::value, "expected a mask of bool and a 0-d value, got ", mask, " and ", value);
  }
  return where(mask, value.to(x.dtype()), x).contiguous();
}

Tensor nan_to_num(const Tensor& x, std::optional<double> nan, std::optional<double> positive,
                  std::optional<double> negative) {
  if (!is_floating(x.dtype())) {
    return clone(x);
  }
  const double largest = largest_finite(x.dtype());
  return where(isnan(x), nan.value_or(0),
               where(isposinf(x), positive.value_or(largest),
                     where(isneginf(x), negative.value_or(-largest), x)));
}

}  // namespace

void declare_selection(Declarations& ops) {
  ops.primitive("where.self(Tensor condition, Tensor self, Tensor other) -> Tensor")
      .pointwise({.has_condition = true})
      .with_out("self_out");
  ops.alias("where.ScalarSelf(Tensor condition, Scalar self, Tensor other) -> Tensor",
            "where.self");
  ops.alias("where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> Tensor",
            "where.self");
  ops.alias("where.Scalar(Tensor condition, Scalar self, Scalar other) -> Tensor", "where.self");
  ops.composite("heaviside(Tensor self, Tensor values) -> Tensor", unit_step)
      .pointwise({.check = check_one_dtype})
      .with_inplace()
      .with_out("out");
  ops.composite("masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor", masked_fill)
      .with_inplace();
  ops.composite("masked_fill.Tensor(Tensor self, Tensor mask, Tensor value) -> Tensor",
                masked_fill_from)
      .with_inplace();
  ops.composite(
         "nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> "
         "Tensor",
         nan_to_num)
      .with_inplace()
      .with_out("out");

  ops.primitive("maximum(Tensor self, Tensor other) -> Tensor").pointwise().with_out("out");
  ops.primitive("minimum(Tensor self, Tensor other) -> Tensor").pointwise().with_out("out");
  ops.alias("max.other(Tensor self, Tensor other) -> Tensor", "maximum").with_out("out");
  ops.alias("min.other(Tensor self, Tensor other) -> Tensor", "minimum").with_out("out");
  ops.composite("fmax(Tensor self, Tensor other) -> Tensor", fmax).pointwise().with_out("out");
  ops.composite("fmin(Tensor self, Tensor other) -> Tensor", fmin).pointwise().with_out("out");

  ops.composite("clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor", bounded)
      .pointwise(clamping)
      .with_inplace()
      .with_out("out");
  ops.composite("clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor", bounded)
      .pointwise(clamping)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("clip(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor", "clamp")
      .with_inplace()
      .with_out("out");
  ops.alias("clip.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor",
            "clamp.Tensor")
      .with_inplace()
      .with_out("Tensor_out");
  ops.composite("clamp_min(Tensor self, Scalar min) -> Tensor", at_least)
      .with_inplace()
      .with_out("out");
  ops.composite("clamp_max(Tensor self, Scalar max) -> Tensor", at_most)
      .with_inplace()
      .with_out("out");
  ops.alias("clamp_min.Tensor(Tensor self, Tensor min) -> Tensor", "maximum")
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("clamp_max.Tensor(Tensor self, Tensor max) -> Tensor", "minimum")
      .with_inplace()
      .with_out("Tensor_out");
}

}  // namespace keyrail::aten
