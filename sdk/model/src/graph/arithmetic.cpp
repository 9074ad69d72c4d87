#include "arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace keyrail::model {
namespace {

using Operands = const Scalar*;

int64_t whole(Scalar x) {
  if (x.is_floating()) {
    fail(ErrorKind::type, "expected an int, got the float ", x);
  }
  return x.to<int64_t>();
}

double real(Scalar x) { return x.to<double>(); }
bool any_float(Operands x) { return x[0].is_floating() || x[1].is_floating(); }

[[noreturn]] void overflow(Operands x, std::string_view sign) {
  fail(ErrorKind::value, x[0], " ", sign, " ", x[1], " does not fit in 64 bits");
}

void require_divisor(Operands x) {
  if (real(x[1]) == 0) {
    fail(ErrorKind::value, "division of ", x[0], " by zero");
  }
}

Scalar add(Operands x) {
  if (any_float(x)) {
    return real(x[0]) + real(x[1]);
  }
  int64_t sum = 0;
  if (__builtin_add_overflow(whole(x[0]), whole(x[1]), &sum)) {
    overflow(x, "+");
  }
  return sum;
}

Scalar subtract(Operands x) {
  if (any_float(x)) {
    return real(x[0]) - real(x[1]);
  }
  int64_t difference = 0;
  if (__builtin_sub_overflow(whole(x[0]), whole(x[1]), &difference)) {
    overflow(x, "-");
  }
  return difference;
}

Scalar multiply(Operands x) {
  if (any_float(x)) {
    return real(x[0]) * real(x[1]);
  }
  int64_t product = 0;
  if (__builtin_mul_overflow(whole(x[0]), whole(x[1]), &product)) {
    overflow(x, "*");
  }
  return product;
}

Scalar negate(Operands x) {
  const Scalar factors[] = {x[0], -1};
  return multiply(factors);
}

Scalar divide(Operands x) {
  require_divisor(x);
  return real(x[0]) / real(x[1]);
}

// The result has the sign of the divisor.
Scalar modulo(Operands x) {
  require_divisor(x);
  const auto adjust = [](auto rest, auto divisor) {
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
  };
  if (any_float(x)) {
    return adjust(std::fmod(real(x[0]), real(x[1])), real(x[1]));
  }
  return whole(x[1]) == -1 ? 0 : adjust(whole(x[0]) % whole(x[1]), whole(x[1]));
}

Scalar floor_divide(Operands x) {
  require_divisor(x);
  if (any_float(x)) {
    return std::round((real(x[0]) - real(modulo(x))) / real(x[1]));
  }
  const int64_t dividend = whole(x[0]);
  const int64_t divisor = whole(x[1]);
  if (divisor == -1) {
    return negate(x);
  }
  const bool round_down = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
  return dividend / divisor - (round_down ? 1 : 0);
}

Scalar power(Operands x) {
  if (any_float(x) || whole(x[1]) < 0) {
    const double result = std::pow(real(x[0]), real(x[1]));
    if (!std::isfinite(result) && std::isfinite(real(x[0])) && std::isfinite(real(x[1]))) {
      fail(ErrorKind::value, x[0], " ** ", x[1], " is not a finite real number");
    }
    return result;
  }
  int64_t result = 1;
  int64_t base = whole(x[0]);
  for (int64_t exponent = whole(x[1]); exponent > 0; exponent /= 2) {
    if ((exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) ||
        (exponent > 1 && __builtin_mul_overflow(base, base, &base))) {
      overflow(x, "**");
    }
  }
  return result;
}

int64_t shift_count(Scalar count) {
  if (whole(count) < 0) {
    fail(ErrorKind::value, "the shift count ", count, " is negative");
  }
  return whole(count);
}

Scalar shift_left(Operands x) {
  const int64_t count = shift_count(x[1]);
  const int64_t number = whole(x[0]);
  if (number != 0 && (count > 63 || (number << count) >> count != number)) {
    overflow(x, "<<");
  }
  return number == 0 ? 0 : number << count;
}

Scalar shift_right(Operands x) { return whole(x[0]) >> std::min<int64_t>(shift_count(x[1]), 63); }

template <class Operation>
Scalar bitwise(Operands x) {
  const int64_t bits = Operation()(whole(x[0]), whole(x[1]));
  return x[0].is_bool() && x[1].is_bool() ? Scalar(bits != 0) : Scalar(bits);
}

// A long double holds every int64_t and every double, so the comparison is exact.
template <class Relation>
Scalar compare(Operands x) {
  return Relation()(x[0].to<long double>(), x[1].to<long double>());
}

// As torch.sym_min and sym_max, which give a float if either operand is one.
template <class Relation>
Scalar extreme(Operands x) {
  const Scalar chosen = compare<Relation>(x).template to<bool>() ? x[1] : x[0];
  return any_float(x) ? Scalar(real(chosen)) : chosen;
}

template <double (*round)(double)>
Scalar to_int(Operands x) {
  if (!x[0].is_floating()) {
    return whole(x[0]);
  }
  const double rounded = round(real(x[0]));
  if (!(rounded >= -0x1p63 && rounded < 0x1p63)) {
    fail(ErrorKind::value, x[0], " does not fit in a 64-bit int");
  }
  return static_cast<int64_t>(rounded);
}

template <double (*function)(double)>
Scalar real_function(Operands x) {
  const double result = function(real(x[0]));
  if (!std::isfinite(result) && std::isfinite(real(x[0]))) {
    fail(ErrorKind::value, x[0], " is outside the domain of the math function");
  }
  return result;
}

Scalar identity(Operands x) { return x[0].is_bool() ? Scalar(whole(x[0])) : x[0]; }
Scalar absolute(Operands x) { return std::signbit(real(x[0])) ? negate(x) : identity(x); }
Scalar to_float(Operands x) { return real(x[0]); }
Scalar logical_not(Operands x) { return !x[0].to<bool>(); }
Scalar if_then_else(Operands x) { return x[0].to<bool>() ? x[1] : x[2]; }

constexpr Arithmetic operations[] = {
    {"add", "+", 2, add},
    {"sub", "-", 2, subtract},
    {"mul", "*", 2, multiply},
    {"truediv", "/", 2, divide},
    {"floordiv", "//", 2, floor_divide},
    {"mod", "%", 2, modulo},
    {"pow", "**", 2, power},
    {"lshift", "<<", 2, shift_left},
    {"rshift", ">>", 2, shift_right},
    {"and_", "&", 2, bitwise<std::bit_and<>>},
    {"or_", "|", 2, bitwise<std::bit_or<>>},
    {"xor", "^", 2, bitwise<std::bit_xor<>>},
    {"eq", "==", 2, compare<std::equal_to<>>},
    {"ne", "!=", 2, compare<std::not_equal_to<>>},
    {"lt", "<", 2, compare<std::less<>>},
    {"le", "<=", 2, compare<std::less_equal<>>},
    {"gt", ">", 2, compare<std::greater<>>},
    {"ge", ">=", 2, compare<std::greater_equal<>>},
    {"min", "", 2, extreme<std::greater<>>},
    {"max", "", 2, extreme<std::less<>>},
    {"neg", "", 1, negate},
    {"pos", "", 1, identity},
    {"abs", "", 1, absolute},
    {"not", "", 1, logical_not},
    {"ite", "", 3, if_then_else},
    {"float", "", 1, to_float},
    {"int", "", 1, to_int<std::trunc>},
    {"trunc", "", 1, to_int<std::trunc>},
    {"floor", "", 1, to_int<std::floor>},
    {"ceil", "", 1, to_int<std::ceil>},
    {"round", "", 1, to_int<std::nearbyint>},
    {"sqrt", "", 1, real_function<std::sqrt>},
    {"exp", "", 1, real_function<std::exp>},
    {"log", "", 1, real_function<std::log>},
    {"log2", "", 1, real_function<std::log2>},
    {"sin", "", 1, real_function<std::sin>},
    {"cos", "", 1, real_function<std::cos>},
    {"tan", "", 1, real_function<std::tan>},
    {"tanh", "", 1, real_function<std::tanh>},
};

}  // namespace

const Arithmetic* find_arithmetic(std::string_view name) {
  for (const Arithmetic& operation : operations) {
    if (operation.name == name) {
      return &operation;
    }
  }
  return nullptr;
}

}  // namespace keyrail::model
