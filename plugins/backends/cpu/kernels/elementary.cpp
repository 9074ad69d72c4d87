// Pointwise functions that the C and C++ libraries have. Where aten has a formula for one, this is
// exact in more places, such as the logarithm of a power of its base.
#include <cmath>
#include <numeric>

#include "copy.hpp"
#include "engines/formula.hpp"
#include "families.hpp"

namespace keyrail::cpu {
namespace {

void frexp(Call& call, const Tensor& mantissas, const Tensor& exponents, const Tensor& x) {
  const Tensor source = as_contiguous(call, x, DType::float64);
  write_contiguous(call, mantissas, DType::float64, [&](const Tensor& fractions) {
    write_contiguous(call, exponents, DType::int32, [&](const Tensor& powers) {
      const double* const from = source.data<double>();
      double* const fraction = fractions.data<double>();
      int32_t* const power = powers.data<int32_t>();
      for (int64_t i = 0; i < x.numel(); ++i) {
        fraction[i] = std::frexp(from[i], &power[i]);
      }
    });
  });
}

// Unsigned, so that the least integer has one.
uint64_t magnitude(int64_t x) { return x < 0 ? -wrapping(x) : wrapping(x); }

}  // namespace

void add_elementary_kernels(const Kernels& kernels) {
  const auto add = [&](const char* schema, auto function) {
    add_formula(kernels, schema, Formula().plain<floating_dtypes>(function, Cost::library_call));
  };
  add("aten::log2(Tensor self) -> Tensor", [](auto x) { return std::log2(x); });
  add("aten::log10(Tensor self) -> Tensor", [](auto x) { return std::log10(x); });
  add("aten::asin(Tensor self) -> Tensor", [](auto x) { return std::asin(x); });
  add("aten::acos(Tensor self) -> Tensor", [](auto x) { return std::acos(x); });
  add("aten::sinh(Tensor self) -> Tensor", [](auto x) { return std::sinh(x); });
  add("aten::cosh(Tensor self) -> Tensor", [](auto x) { return std::cosh(x); });
  add("aten::asinh(Tensor self) -> Tensor", [](auto x) { return std::asinh(x); });
  add("aten::acosh(Tensor self) -> Tensor", [](auto x) { return std::acosh(x); });
  add("aten::atanh(Tensor self) -> Tensor", [](auto x) { return std::atanh(x); });
  add("aten::erfc(Tensor self) -> Tensor", [](auto x) { return std::erfc(x); });
  add("aten::hypot(Tensor self, Tensor other) -> Tensor",
      [](auto x, auto y) { return std::hypot(x, y); });

  kernels.add("aten::frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)", frexp);
  add_formula(
      kernels, "aten::gcd(Tensor self, Tensor other) -> Tensor",
      Formula().plain<integer_dtypes>(
          [](auto x, auto y) { return std::gcd(magnitude(x), magnitude(y)); }, Cost::library_call));
}

}  // namespace keyrail::cpu
