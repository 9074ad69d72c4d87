// Pointwise operators of one operand.
#include <cmath>

#include "engines/elements.hpp"
#include "engines/formula.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

template <class Function>
Formula transcendental(RowFunction routine, Function for_double) {
  return Formula()
      .vector(routine, Cost::transcendental)
      .plain<double_dtype>(for_double, Cost::library_call);
}

template <class Function>
Formula rounding(RowFunction routine, Function for_double) {
  static const Formula identity = Formula().plain<integer_dtypes>([](auto x) { return x; });
  return Formula(identity).vector(routine).plain<double_dtype>(for_double);
}

}  // namespace

void add_unary_kernels(const Kernels& kernels) {
  const Routines& simd = routines();
  const auto add = [&](const char* schema, const Formula& formula) {
    add_formula(kernels, schema, formula);
  };

  add("aten::abs(Tensor self) -> Tensor",
      Formula()
          .vector(simd.abs)
          .plain<double_dtype>([](double x) { return std::abs(x); })
          .plain<integer_dtypes>([](auto x) { return x > 0 ? wrapping(x) : -wrapping(x); }));
  add("aten::neg(Tensor self) -> Tensor",
      Formula().vector(simd.neg).plain<integer_dtypes | double_dtype>(
          [](auto x) { return -wrapping(x); }));
  add("aten::bitwise_not(Tensor self) -> Tensor",
      Formula().plain<bool_dtype>([](bool x) { return !x; }).plain<integer_dtypes>([](auto x) {
        return ~x;
      }));

  add("aten::exp(Tensor self) -> Tensor",
      transcendental(simd.exp, [](double x) { return std::exp(x); }));
  add("aten::expm1(Tensor self) -> Tensor",
      transcendental(simd.expm1, [](double x) { return std::expm1(x); }));
  add("aten::log(Tensor self) -> Tensor",
      transcendental(simd.log, [](double x) { return std::log(x); }));
  add("aten::log1p(Tensor self) -> Tensor",
      transcendental(simd.log1p, [](double x) { return std::log1p(x); }));
  add("aten::sqrt(Tensor self) -> Tensor",
      transcendental(simd.sqrt, [](double x) { return std::sqrt(x); }));
  add("aten::sin(Tensor self) -> Tensor",
      transcendental(simd.sin, [](double x) { return std::sin(x); }));
  add("aten::cos(Tensor self) -> Tensor",
      transcendental(simd.cos, [](double x) { return std::cos(x); }));
  add("aten::tanh(Tensor self) -> Tensor",
      transcendental(simd.tanh, [](double x) { return std::tanh(x); }));
  add("aten::erf(Tensor self) -> Tensor",
      transcendental(simd.erf, [](double x) { return std::erf(x); }));
  add("aten::reciprocal(Tensor self) -> Tensor", Formula().vector(simd.reciprocal));
  add("aten::rsqrt(Tensor self) -> Tensor", Formula().vector(simd.rsqrt));

  add("aten::floor(Tensor self) -> Tensor",
      rounding(simd.floor, [](double x) { return std::floor(x); }));
  add("aten::ceil(Tensor self) -> Tensor",
      rounding(simd.ceil, [](double x) { return std::ceil(x); }));
  add("aten::round(Tensor self) -> Tensor",
      rounding(simd.round, [](double x) { return std::nearbyint(x); }));
  add("aten::trunc(Tensor self) -> Tensor",
      rounding(simd.trunc, [](double x) { return std::trunc(x); }));
}

}  // namespace keyrail::cpu
