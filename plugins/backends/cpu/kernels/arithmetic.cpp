// Sums, products, powers and bitwise operators, element by element.
#include <cmath>

#include "engines/elements.hpp"
#include "engines/formula.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

bool is_one(Scalar number) { return number.to<double>() == 1; }

const Formula& add_product() {
  static const Formula formula =
      Formula().vector(routines().add_product).plain<plain_dtypes>([](auto a, auto b, auto c) {
        return wrapping(a) + wrapping(b) * wrapping(c);
      });
  return formula;
}

// The commonest call of all, so it hands its arguments on as they are: self, other and alpha.
void add(Call& call) {
  static const Formula sum = Formula().vector(routines().add).plain<plain_dtypes>(plus);
  const Tensor& out = unbox<Tensor>(call.slots()[0]);
  if (is_one(call.arg<Scalar>(2))) {
    sum.apply(call, out, out.dtype(), call.args().first(2));
  } else {
    add_product().apply(call, out, out.dtype(), call.args());
  }
}

void sub(Call& call, const Tensor& out, const kr_value& a, const kr_value& b, Scalar alpha) {
  static const Formula difference =
      Formula().vector(routines().sub).plain<integer_dtypes | double_dtype>([](auto x, auto y) {
        return wrapping(x) - wrapping(y);
      });
  if (is_one(alpha)) {
    difference.apply(call, out, out.dtype(), {a, b});
  } else {
    const Scalar negated =
        is_floating(out.dtype()) ? Scalar(-alpha.to<double>()) : Scalar(-alpha.to<uint64_t>());
    add_product().apply(call, out, out.dtype(), {a, b, negated.raw()});
  }
}

// Wraps on overflow. A negative power is the truncated reciprocal, which is 0 unless |base| is 1.
uint64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) {
    return 0;
  }
  uint64_t result = 1;
  uint64_t factor = wrapping(base);
  for (uint64_t bits = wrapping(exponent); bits != 0; bits >>= 1U) {
    result *= (bits & 1U) != 0 ? factor : 1;
    factor *= factor;
  }
  return result;
}

const Formula& power() {
  static const Formula formula =
      Formula()
          .plain<integer_dtypes>([](auto x, auto y) { return integer_power(x, y); },
                                 Cost::library_call)
          .vector(routines().pow, Cost::library_call)
          .plain<double_dtype>([](double x, double y) { return std::pow(x, y); },
                               Cost::library_call);
  return formula;
}

// These are the exponents that PyTorch treats apart: pow(-inf, 0.5) is NaN there too.
void pow_scalar(Call& call, const Tensor& out, const kr_value& base, Scalar exponent) {
  static const std::array<std::pair<double, Formula>, 5> shortcuts = {{
      {2, Formula().vector(routines().square)},
      {3, Formula().vector(routines().cube)},
      {0.5, Formula().vector(routines().sqrt)},
      {-0.5, Formula().vector(routines().rsqrt)},
      {-1, Formula().vector(routines().reciprocal)},
  }};
  for (const auto& [special, formula] : shortcuts) {
    if (exponent.to<double>() == special) {
      return formula.apply(call, out, out.dtype(), {base});
    }
  }
  power().apply(call, out, out.dtype(), {base, exponent.raw()});
}

}  // namespace

void add_arithmetic_kernels(const Kernels& kernels) {
  kernels.add("aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor", add,
              real_time());
  kernels.add("aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor", sub,
              real_time());
  add_formula(kernels, "aten::mul.Tensor(Tensor self, Tensor other) -> Tensor",
              Formula().vector(routines().mul).plain<plain_dtypes>(times));

  add_formula(kernels, "aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor", power());
  kernels.add("aten::pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor", pow_scalar,
              real_time(single_dtypes));
  add_formula(kernels, "aten::atan2(Tensor self, Tensor other) -> Tensor",
              Formula().plain<floating_dtypes>([](auto y, auto x) { return std::atan2(y, x); },
                                               Cost::library_call));

  constexpr kr_dtype_set bit_dtypes = bool_dtype | integer_dtypes;
  add_formula(kernels, "aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor",
              Formula().plain<bit_dtypes>([](auto a, auto b) { return a & b; }));
  add_formula(kernels, "aten::bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor",
              Formula().plain<bit_dtypes>([](auto a, auto b) { return a | b; }));
  add_formula(kernels, "aten::bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor",
              Formula().plain<bit_dtypes>([](auto a, auto b) { return a ^ b; }));
}

}  // namespace keyrail::cpu
