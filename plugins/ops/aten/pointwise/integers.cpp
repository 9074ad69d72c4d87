// Shifts and common divisors.
#include "declarations.hpp"

namespace keyrail::aten {
namespace {

constexpr Pointwise on_integers{.dtypes = integer_dtypes};

// The power is 0 for a count that is negative or passes the width, as the result must then be.
Tensor shifted_left(const Tensor& x, const Tensor& count) { return x * pow(2, count); }

// Any count that leaves no bit in place gives copies of the sign.
Tensor shifted_right(const Tensor& x, const Tensor& count) {
  const Tensor divisor = pow(2, count);
  const Tensor is_in_range = divisor > 0;
  return where(is_in_range, floor_divide(x, where(is_in_range, divisor, 1)),
               -(x < 0).to(x.dtype()));
}

Tensor least_common_multiple(const Tensor& x, const Tensor& y) {
  const Tensor divisor = gcd(x, y);
  return abs(floor_divide(x, where(divisor == 0, 1, divisor)) * y);
}

}  // namespace

void declare_integers(Declarations& ops) {
  ops.composite("bitwise_left_shift.Tensor(Tensor self, Tensor other) -> Tensor", shifted_left)
      .pointwise(on_integers)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("bitwise_left_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor",
            "bitwise_left_shift.Tensor")
      .with_inplace()
      .with_out("Tensor_Scalar_out");
  ops.alias("bitwise_left_shift.Scalar_Tensor(Scalar self, Tensor other) -> Tensor",
            "bitwise_left_shift.Tensor")
      .with_out("Scalar_Tensor_out");
  ops.alias("__lshift__.Tensor(Tensor self, Tensor other) -> Tensor", "bitwise_left_shift.Tensor")
      .with_inplace("__ilshift__.Tensor");
  ops.alias("__lshift__.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_left_shift.Tensor")
      .with_inplace("__ilshift__.Scalar");

  ops.composite("bitwise_right_shift.Tensor(Tensor self, Tensor other) -> Tensor", shifted_right)
      .pointwise(on_integers)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("bitwise_right_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor",
            "bitwise_right_shift.Tensor")
      .with_inplace()
      .with_out("Tensor_Scalar_out");
  ops.alias("bitwise_right_shift.Scalar_Tensor(Scalar self, Tensor other) -> Tensor",
            "bitwise_right_shift.Tensor")
      .with_out("Scalar_Tensor_out");
  ops.alias("__rshift__.Tensor(Tensor self, Tensor other) -> Tensor", "bitwise_right_shift.Tensor")
      .with_inplace("__irshift__.Tensor");
  ops.alias("__rshift__.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_right_shift.Tensor")
      .with_inplace("__irshift__.Scalar");

  ops.native("gcd(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_integers)
      .with_inplace()
      .with_out("out");
  ops.composite("lcm(Tensor self, Tensor other) -> Tensor", least_common_multiple)
      .pointwise(on_integers)
      .with_inplace()
      .with_out("out");
}

}  // namespace keyrail::aten
