// Quotients and remainders, rounded towards zero as in C or downwards as in Python.
#include <cmath>

#include "engines/elements.hpp"
#include "engines/formula.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

template <class T>
struct Division {
  T quotient;
  T remainder;
};

Division<int64_t> divide_towards_zero(int64_t a, int64_t b) {
  if (b == 0) {
    fail(ErrorKind::value, "integer division by zero, of ", a,
         " by 0; convert to a floating dtype to get infinity or NaN instead");
  }
  // The least integer over -1 would trap.
  if (b == -1) {
    return {static_cast<int64_t>(-wrapping(a)), 0};
  }
  return {a / b, a % b};
}

template <class T>
bool has_opposite_sign(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

Division<int64_t> divide_downwards(int64_t a, int64_t b) {
  const Division<int64_t> result = divide_towards_zero(a, b);
  if (has_opposite_sign(result.remainder, b)) {
    return {result.quotient - 1, result.remainder + b};
  }
  return result;
}

template <std::floating_point T>
T floor_remainder(T a, T b) {
  const T remainder = std::fmod(a, b);
  return has_opposite_sign(remainder, b) ? remainder + b : remainder;
}

// floor(a / b) would be one too high where the division rounds up to a whole number.
template <std::floating_point T>
T floor_quotient(T a, T b) {
  if (b == 0) {
    return a / b;
  }
  const T remainder = std::fmod(a, b);
  const T nearly_whole = (a - remainder) / b - (has_opposite_sign(remainder, b) ? 1 : 0);
  if (nearly_whole == 0) {
    return std::copysign(T{0}, a / b);
  }
  const T whole = std::floor(nearly_whole);
  return nearly_whole - whole > T{0.5} ? whole + 1 : whole;
}

template <class ForIntegers, class ForFloats>
Formula division(ForIntegers for_integers, ForFloats for_floats) {
  return Formula()
      .plain<integer_dtypes>(for_integers, Cost::library_call)
      .template plain<floating_dtypes>(for_floats, Cost::library_call);
}

const Formula& true_quotient() {
  static const Formula formula =
      Formula().vector(routines().div).plain<double_dtype>([](double a, double b) {
        return a / b;
      });
  return formula;
}

void div_with_mode(Call& call, const Tensor& out, const kr_value& a, const kr_value& b,
                   std::optional<std::string_view> mode) {
  static const Formula truncated =
      division([](auto x, auto y) { return divide_towards_zero(x, y).quotient; },
               [](auto x, auto y) { return std::trunc(x / y); });
  static const Formula floored =
      division([](auto x, auto y) { return divide_downwards(x, y).quotient; },
               [](auto x, auto y) { return floor_quotient(x, y); });
  const Formula& rounded = mode == "trunc" ? truncated : floored;
  (mode ? rounded : true_quotient()).apply(call, out, out.dtype(), {a, b});
}

}  // namespace

void add_division_kernels(const Kernels& kernels) {
  add_formula(kernels, "aten::div.Tensor(Tensor self, Tensor other) -> Tensor", true_quotient());
  kernels.add("aten::div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor",
              div_with_mode, real_time());
  add_formula(kernels, "aten::remainder.Tensor(Tensor self, Tensor other) -> Tensor",
              division([](auto a, auto b) { return divide_downwards(a, b).remainder; },
                       [](auto a, auto b) { return floor_remainder(a, b); })
                  .rounding_numbers());
  add_formula(kernels, "aten::fmod.Tensor(Tensor self, Tensor other) -> Tensor",
              division([](auto a, auto b) { return divide_towards_zero(a, b).remainder; },
                       [](auto a, auto b) { return std::fmod(a, b); })
                  .rounding_numbers());
}

}  // namespace keyrail::cpu
