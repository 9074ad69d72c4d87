#include "declarations.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

Tensor round_to_decimals(const Tensor& x, int64_t decimals) {
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return decimals < 0 ? round(x / scale) * scale : round(x * scale) / scale;
}

Tensor frac(const Tensor& x) { return x - trunc(x); }

}  // namespace

void declare_rounding(Declarations& ops) {
  ops.primitive("floor(Tensor self) -> Tensor")
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("out");
  ops.primitive("ceil(Tensor self) -> Tensor").pointwise(on_numbers).with_inplace().with_out("out");
  ops.primitive("round(Tensor self) -> Tensor")
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("out");
  ops.primitive("trunc(Tensor self) -> Tensor")
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("out");
  ops.composite("round.decimals(Tensor self, *, int decimals) -> Tensor", round_to_decimals)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("decimals_out");
  ops.composite("frac(Tensor self) -> Tensor", frac)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
}

}  // namespace keyrail::aten
