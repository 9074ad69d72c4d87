// Operators on the sign, the exponent and the last place of a float.
#include "declarations.hpp"
#include "rules/conforming.hpp"

namespace keyrail::aten {
namespace {

Tensor bits_of(const Tensor& x) {
  if (is_half(x.dtype())) {
    return view(x, DType::int16);
  }
  return view(x, x.dtype() == DType::float32 ? DType::int32 : DType::int64);
}

Tensor has_sign_bit(const Tensor& x) { return (is_floating(x.dtype()) ? bits_of(x) : x) < 0; }

Tensor with_sign_of(const Tensor& x, const Tensor& y) {
  const Tensor magnitude = abs(x);
  return where(signbit(y), -magnitude, magnitude);
}

// The magnitudes of floats are in the order of their bits.
Tensor next_float(const Tensor& from, const Tensor& towards) {
  const DType dtype = common_dtype(from, towards);
  check_dtype(dtype, floating_dtypes);
  const Tensor x = from.to(dtype);
  const Tensor y = towards.to(dtype);
  const Tensor start = where(x == 0, copysign(x, y), x);
  const Tensor bits = bits_of(start);
  const Tensor next = view(where((x < y) != signbit(start), bits + 1, bits - 1), dtype);
  return where(isnan(x) | isnan(y), x + y, where(x == y, y, next));
}

// A whole exponent is applied in three parts, since its power may overflow where the product fits.
Tensor times_power_of_two(const Tensor& x, const Tensor& exponent) {
  if (!is_floating(x.dtype()) || is_floating(exponent.dtype())) {
    return x * exp2(exponent);
  }
  const Tensor wide = widened(x);
  const int64_t limit = wide.dtype() == DType::float64 ? 3000 : 360;
  const Tensor whole = clamp(exponent.to(wide.dtype()), Scalar(-limit), Scalar(limit));
  const Tensor third = trunc(whole / 3);
  const Tensor factor = exp2(third);
  return (wide * factor * factor * exp2(whole - 2 * third)).to(x.dtype());
}

void frexp_shape(Shapes& out, const Tensor& x) {
  check_dtype(x.dtype(), floating_dtypes);
  out.add(x.sizes(), x.dtype());
  out.add(x.sizes(), DType::int32);
}

Tensor power_in_float64(Call& call, Operand base, Operand exponent) {
  check_dtype(common_dtype(base, exponent), KR_REAL_DTYPES);
  return pow(as_tensor(base, DType::float64, call.device()),
             as_tensor(exponent, DType::float64, call.device()));
}

}  // namespace

void declare_floating_point(Declarations& ops) {
  ops.composite("signbit(Tensor self) -> Tensor", has_sign_bit)
      .pointwise({.dtypes = KR_REAL_DTYPES, .gives_bool = true})
      .with_out("out");
  ops.composite("copysign.Tensor(Tensor self, Tensor other) -> Tensor", with_sign_of)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.alias("copysign.Scalar(Tensor self, Scalar other) -> Tensor", "copysign.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.composite("nextafter(Tensor self, Tensor other) -> Tensor", next_float)
      .with_inplace()
      .with_out("out");
  ops.composite("ldexp.Tensor(Tensor self, Tensor other) -> Tensor", times_power_of_two)
      .with_inplace("ldexp_")
      .with_out("out");
  ops.native("frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)")
      .shape(frexp_shape)
      .with_out("Tensor_out");

  ops.composite("float_power.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor",
                power_in_float64)
      .with_inplace("float_power_.Tensor")
      .with_out("Tensor_Tensor_out");
  ops.composite("float_power.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor",
                power_in_float64)
      .with_inplace("float_power_.Scalar")
      .with_out("Tensor_Scalar_out");
  ops.composite("float_power.Scalar(Scalar self, Tensor exponent) -> Tensor", power_in_float64)
      .with_out("Scalar_out");
}

}  // namespace keyrail::aten
