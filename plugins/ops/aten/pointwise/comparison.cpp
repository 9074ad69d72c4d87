#include "declarations.hpp"

namespace keyrail::aten {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Tensor gt(const Tensor& x, const Tensor& y) { return y < x; }
Tensor ge(const Tensor& x, const Tensor& y) { return y <= x; }

Tensor isnan(const Tensor& x) { return ne(x, x); }

Tensor isinf(const Tensor& x) {
  return is_floating(x.dtype()) ? abs(x) == infinity : zeros_like(x, DType::boolean);
}

Tensor isfinite(const Tensor& x) {
  return is_floating(x.dtype()) ? abs(x) < infinity : ones_like(x, DType::boolean);
}

Tensor isposinf(const Tensor& x) { return x == infinity; }
Tensor isneginf(const Tensor& x) { return x == -infinity; }

Tensor isclose(const Tensor& x, const Tensor& y, double rtol, double atol, bool equal_nan) {
  if (x.dtype() != y.dtype()) {
    fail(ErrorKind::type, "expected tensors of one dtype, got ", x, " and ", y);
  }
  if (rtol < 0 || atol < 0) {
    fail(ErrorKind::value, "tolerances cannot be negative, got rtol ", rtol, " and atol ", atol);
  }
  const DType dtype = is_floating(x.dtype()) ? x.dtype() : default_dtype;
  const Tensor expected = y.to(dtype);
  const Tensor error = abs(x.to(dtype) - expected);
  const Tensor close = (x == y) | ((error < infinity) & (error <= atol + abs(rtol * expected)));
  return equal_nan ? close | (keyrail::isnan(x) & keyrail::isnan(y)) : close;
}

bool allclose(const Tensor& x, const Tensor& y, double rtol, double atol, bool equal_nan) {
  return is_nonzero(all(keyrail::isclose(x, y, rtol, atol, equal_nan)));
}

bool equal(const Tensor& x, const Tensor& y) {
  return x.sizes() == y.sizes() && is_nonzero(all(x == y));
}

}  // namespace

void declare_comparison(Declarations& ops) {
  ops.primitive("eq.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(predicate)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("eq.Scalar(Tensor self, Scalar other) -> Tensor", "eq.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.primitive("ne.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(predicate)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("ne.Scalar(Tensor self, Scalar other) -> Tensor", "ne.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.primitive("lt.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(predicate)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("lt.Scalar(Tensor self, Scalar other) -> Tensor", "lt.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.primitive("le.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(predicate)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("le.Scalar(Tensor self, Scalar other) -> Tensor", "le.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.composite("gt.Tensor(Tensor self, Tensor other) -> Tensor", gt)
      .pointwise(predicate)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("gt.Scalar(Tensor self, Scalar other) -> Tensor", "gt.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.composite("ge.Tensor(Tensor self, Tensor other) -> Tensor", ge)
      .pointwise(predicate)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("ge.Scalar(Tensor self, Scalar other) -> Tensor", "ge.Tensor")
      .with_inplace()
      .with_out("Scalar_out");

  ops.composite("isnan(Tensor self) -> Tensor", isnan).pointwise(predicate).with_out("out");
  ops.composite("isinf(Tensor self) -> Tensor", isinf).pointwise(predicate).with_out("out");
  ops.composite("isfinite(Tensor self) -> Tensor", isfinite).pointwise(predicate);
  ops.composite("isposinf(Tensor self) -> Tensor", isposinf).pointwise(predicate).with_out("out");
  ops.composite("isneginf(Tensor self) -> Tensor", isneginf).pointwise(predicate).with_out("out");

  ops.composite(
      "isclose(Tensor self, Tensor other, float rtol=1.0000000000000001e-05, float atol=1e-08, "
      "bool equal_nan=False) -> Tensor",
      isclose);
  ops.composite(
         "allclose(Tensor self, Tensor other, float rtol=1.0000000000000001e-05, float atol=1e-08, "
         "bool equal_nan=False) -> bool",
         allclose)
      .data_dependent();
  ops.composite("equal(Tensor self, Tensor other) -> bool", equal).data_dependent();
}

}  // namespace keyrail::aten
