// Arithmetic, comparisons, conversions and `math`. As in TorchScript, ints wrap at 64 bits, and
// floats give infinities and NaN where Python would raise.
#include "table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <numeric>

namespace keyrail::script {
namespace {

using Args = const Arguments&;

int64_t whole(const Datum& datum) {
  return datum.is(Kind::boolean) ? datum.raw().as.integer : datum.integer();
}

double real(const Datum& datum) { return datum.number().to<double>(); }
bool has_real(Args a) { return a[0].is(Kind::real) || a[1].is(Kind::real); }
int64_t negated(int64_t x) { return static_cast<int64_t>(-static_cast<uint64_t>(x)); }

template <class Operation>
Datum arithmetic(Args a) {
  if (has_real(a)) {
    return Operation()(real(a[0]), real(a[1]));
  }
  return static_cast<int64_t>(Operation()(static_cast<uint64_t>(whole(a[0])), whole(a[1])));
}

template <class Comparison>
Datum compare(Args a) {
  if (a[0].is(Kind::string)) {
    return Comparison()(a[0].string(), a[1].string());
  }
  return has_real(a) ? Comparison()(real(a[0]), real(a[1]))
                     : Comparison()(whole(a[0]), whole(a[1]));
}

template <class Comparison>
Datum choose(Args a) {
  const Datum& chosen = a[compare<Comparison>(a).boolean() ? 0 : 1];
  return has_real(a) ? Datum(real(chosen)) : chosen;
}

template <class Operation>
Datum bitwise(Args a) {
  const int64_t bits = Operation()(whole(a[0]), whole(a[1]));
  return a[0].is(Kind::boolean) && a[1].is(Kind::boolean) ? Datum(bits != 0) : Datum(bits);
}

template <double (*function)(double)>
Datum unary(Args a) {
  return function(real(a[0]));
}

template <double (*function)(double, double)>
Datum binary(Args a) {
  return function(real(a[0]), real(a[1]));
}

template <double (*function)(double)>
Datum rounded(Args a) {
  return a[0].is(Kind::real) ? to_integer(function(a[0].real())) : whole(a[0]);
}

// The quotient rounds down, so the remainder has the divisor's sign.
std::pair<int64_t, int64_t> divide_down(Args a) {
  const int64_t x = whole(a[0]);
  const int64_t y = whole(a[1]);
  if (y == 0) {
    fail(ErrorKind::value, "integer division or modulo by zero");
  }
  if (y == -1) {
    return {negated(x), 0};
  }
  const bool steps_down = x % y != 0 && (x < 0) != (y < 0);
  return {x / y - (steps_down ? 1 : 0), x % y + (steps_down ? y : 0)};
}

Datum floor_divide(Args a) {
  return has_real(a) ? Datum(std::floor(real(a[0]) / real(a[1]))) : divide_down(a).first;
}

Datum modulo(Args a) {
  if (!has_real(a)) {
    return divide_down(a).second;
  }
  const double y = real(a[1]);
  return std::fmod(y + std::fmod(real(a[0]), y), y);
}

Datum divmod(Args a) {
  if (!has_real(a)) {
    const auto [quotient, rest] = divide_down(a);
    return Datum::new_tuple({quotient, rest});
  }
  const double x = real(a[0]);
  const double y = real(a[1]);
  if (y == 0) {
    fail(ErrorKind::value, "float divmod() by zero");
  }
  // TorchScript rounds differently when one is an int.
  if (a[0].kind() != a[1].kind()) {
    return Datum::new_tuple({std::floor(x / y), x - std::floor(x / y) * y});
  }
  double rest = std::fmod(x, y);
  rest += rest != 0 && (x < 0) != (y < 0) ? y : -0.0;
  return Datum::new_tuple({(x - rest) / y, rest});
}

Datum truncating_divide(Args a) {
  const auto [quotient, rest] = divide_down(a);
  return quotient + (rest != 0 && quotient < 0 ? 1 : 0);
}

Datum power(Args a) {
  if (real(a[0]) == 0 && real(a[1]) < 0) {
    fail(ErrorKind::value, "0.0 cannot be raised to a negative power");
  }
  return std::pow(real(a[0]), real(a[1]));
}

Datum negate(Args a) { return a[0].is(Kind::real) ? Datum(-a[0].real()) : negated(whole(a[0])); }

Datum absolute(Args a) {
  if (a[0].is(Kind::real)) {
    return std::abs(a[0].real());
  }
  return whole(a[0]) < 0 ? negated(whole(a[0])) : whole(a[0]);
}

Datum logarithm(Args a) {
  return std::log(real(a[0])) / (a.size() > 1 ? std::log(real(a[1])) : 1.0);
}

Datum factorial(Args a) {
  constexpr int64_t most = 20;
  const int64_t n = a[0].integer();
  if (n < 0 || n > most) {
    fail(ErrorKind::value, "factorial() takes 0 to ", most, ", got ", n);
  }
  int64_t product = 1;
  for (int64_t factor = 2; factor <= n; ++factor) {
    product *= factor;
  }
  return product;
}

Datum greatest_divisor(Args a) {
  const auto magnitude = [](int64_t x) { return static_cast<uint64_t>(x < 0 ? negated(x) : x); };
  return static_cast<int64_t>(std::gcd(magnitude(a[0].integer()), magnitude(a[1].integer())));
}

Datum split_exponent(Args a) {
  int exponent = 0;
  const double mantissa = std::frexp(real(a[0]), &exponent);
  return Datum::new_tuple({mantissa, exponent});
}

Datum split_fraction(Args a) {
  double integral = 0;
  const double fraction = std::modf(real(a[0]), &integral);
  return Datum::new_tuple({fraction, integral});
}

Datum scale_by_power(Args a) {
  return std::ldexp(real(a[0]), static_cast<int>(std::clamp<int64_t>(a[1].integer(), -9999, 9999)));
}

template <class Number>
Number parse(const std::string& string, std::string_view type) {
  constexpr std::string_view spaces = " \t\n\r\f\v";
  std::string_view digits = string;
  digits.remove_prefix(std::min(digits.find_first_not_of(spaces), digits.size()));
  digits = digits.substr(0, digits.find_last_not_of(spaces) + 1);
  digits.remove_prefix(digits.starts_with('+') && !digits.starts_with("+-") ? 1 : 0);
  Number number{};
  const char* end = digits.data() + digits.size();
  const std::from_chars_result result = std::from_chars(digits.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) {
    fail(ErrorKind::value, "invalid literal for ", type, "(): '", printable(string), "'");
  }
  return number;
}

Datum number_in(const Datum& datum) {
  return datum.is(Kind::tensor) ? datum.tensor().item() : datum;
}

Datum to_int(Args a) {
  if (a[0].is(Kind::string)) {
    return parse<int64_t>(a[0].string(), "int");
  }
  const Datum number = number_in(a[0]);
  return number.is(Kind::real) ? to_integer(number.real()) : whole(number);
}

Datum to_float(Args a) {
  return a[0].is(Kind::string) ? parse<double>(a[0].string(), "float") : real(number_in(a[0]));
}

// What stands for a number where an operator wants one.
Datum implicit_number(Args a) {
  if (a[0].tensor().dim() != 0) {
    fail(ErrorKind::type, "only a tensor with no dimensions can stand for a number, got ",
         a[0].tensor());
  }
  return a[0].tensor().item();
}

Datum implicit_int(Args a) {
  if (!is_integer(a[0].tensor().dtype())) {
    fail(ErrorKind::type, "only a tensor of integers can stand for an int, got ", a[0].tensor());
  }
  return implicit_number(a);
}

Datum derive_index(Args a) {
  return static_cast<int64_t>(static_cast<uint64_t>(a[0].integer()) * a[2].integer() +
                              a[1].integer());
}

// The count is taken modulo 64, as the processor takes TorchScript's.
int shift_of(Args a) { return static_cast<int>(a[1].integer() & 63); }

constexpr std::string_view closed =
    "(a: int, b: int) -> int\n(a: float, b: float) -> float\n(a: int, b: float) -> float\n"
    "(a: float, b: int) -> float\n(a: number, b: number) -> number";
constexpr std::string_view two_to_real = "(a: number, b: number) -> float";
constexpr std::string_view to_real = "(a: number) -> float";
constexpr std::string_view keeps_kind =
    "(a: int) -> int\n(a: float) -> float\n(a: number) -> number";
constexpr std::string_view ordered = "(a: number, b: number) -> bool\n(a: str, b: str) -> bool";
constexpr std::string_view comparable =
    "(a: Union[number, bool, None], b: Union[number, bool, None]) -> bool\n"
    "(a: Optional[str], b: Optional[str]) -> bool\n"
    "(a: Optional[Device], b: Optional[Device]) -> bool\n"
    "(a: Optional[List[t]], b: Optional[List[t]]) -> bool\n"
    "(a: Dict[k, v], b: Dict[k, v]) -> bool\n(a: AnyEnum, b: AnyEnum) -> bool\n"
    "(a: AnyTuple, b: AnyTuple) -> bool";
constexpr std::string_view bits = "(a: bool, b: bool) -> bool\n(a: int, b: int) -> int";
constexpr std::string_view of_ints = "(a: int, b: int) -> int";
constexpr std::string_view predicate = "(a: number) -> bool";
constexpr double degree = std::numbers::pi / 180;

constexpr Builtin table[] = {
    {"aten::add", closed, arithmetic<std::plus<>>},
    {"aten::sub", closed, arithmetic<std::minus<>>},
    {"aten::mul", closed, arithmetic<std::multiplies<>>},
    {"aten::div", two_to_real, [](Args a) -> Datum { return real(a[0]) / real(a[1]); }},
    {"aten::floordiv", closed, floor_divide},
    {"aten::remainder", closed, modulo},
    {"aten::__round_to_zero_floordiv", of_ints, truncating_divide},
    {"aten::divmod",
     "(x: int, y: int) -> Tuple[int, int]\n(x: number, y: number) -> Tuple[float, float]", divmod},
    {"aten::pow", two_to_real, power},
    {"aten::neg", keeps_kind, negate},
    {"prim::abs", keeps_kind, absolute},
    {"prim::min", closed, choose<std::less<>>},
    {"prim::max", closed, choose<std::greater<>>},

    {"aten::eq", comparable, [](Args a) -> Datum { return equal(a[0], a[1]); }},
    {"aten::ne", comparable, [](Args a) -> Datum { return !equal(a[0], a[1]); }},
    {"aten::lt", ordered, compare<std::less<>>},
    {"aten::le", ordered, compare<std::less_equal<>>},
    {"aten::gt", ordered, compare<std::greater<>>},
    {"aten::ge", ordered, compare<std::greater_equal<>>},

    {"aten::__and__", bits, bitwise<std::bit_and<>>},
    {"aten::__or__", bits, bitwise<std::bit_or<>>},
    {"aten::__xor__", bits, bitwise<std::bit_xor<>>},
    {"aten::__not__", "(self: bool) -> bool", [](Args a) -> Datum { return !a[0].boolean(); }},
    {"aten::bitwise_not", "(a: int) -> int", [](Args a) -> Datum { return ~a[0].integer(); }},
    {"aten::__lshift__", of_ints, [](Args a) -> Datum { return a[0].integer() << shift_of(a); }},
    {"aten::__rshift__", of_ints, [](Args a) -> Datum { return a[0].integer() >> shift_of(a); }},

    {"aten::Int", "(a: number) -> int\n(a: bool) -> int\n(a: str) -> int\n(a: Tensor) -> int",
     to_int},
    {"aten::Float",
     "(a: number) -> float\n(a: bool) -> float\n(a: str) -> float\n(a: Tensor) -> float", to_float},
    {"aten::Bool", "(a: number) -> bool\n(a: bool) -> bool\n(a: Tensor) -> bool",
     [](Args a) -> Datum { return number_in(a[0]).number().to<bool>(); }},
    {"aten::IntImplicit", "(a: Tensor) -> int", implicit_int},
    {"aten::FloatImplicit", "(a: Tensor) -> float",
     [](Args a) -> Datum { return real(implicit_number(a)); }},
    {"aten::ScalarImplicit", "(a: Tensor) -> number", implicit_number},

    {"aten::__range_length", "(lo: int, hi: int, step: int) -> int",
     [](Args a) -> Datum { return range_length(a[0].integer(), a[1].integer(), a[2].integer()); }},
    {"aten::__derive_index", "(index: int, start: int, step: int) -> int", derive_index},

    {"aten::floor", "(a: number) -> int", rounded<std::floor>},
    {"aten::ceil", "(a: number) -> int", rounded<std::ceil>},
    {"aten::trunc", "(a: number) -> int", rounded<std::trunc>},
    {"aten::round", to_real, unary<std::nearbyint>},
    {"aten::fabs", to_real, unary<std::fabs>},
    {"aten::sqrt", to_real, unary<std::sqrt>},
    {"aten::exp", to_real, unary<std::exp>},
    {"aten::expm1", to_real, unary<std::expm1>},
    {"aten::log", "(a: number) -> float\n(a: number, b: number) -> float", logarithm},
    {"aten::log2", to_real, unary<std::log2>},
    {"aten::log10", to_real, unary<std::log10>},
    {"aten::log1p", to_real, unary<std::log1p>},
    {"aten::sin", to_real, unary<std::sin>},
    {"aten::cos", to_real, unary<std::cos>},
    {"aten::tan", to_real, unary<std::tan>},
    {"aten::asin", to_real, unary<std::asin>},
    {"aten::acos", to_real, unary<std::acos>},
    {"aten::atan", to_real, unary<std::atan>},
    {"aten::sinh", to_real, unary<std::sinh>},
    {"aten::cosh", to_real, unary<std::cosh>},
    {"aten::tanh", to_real, unary<std::tanh>},
    {"aten::asinh", to_real, unary<std::asinh>},
    {"aten::acosh", to_real, unary<std::acosh>},
    {"aten::atanh", to_real, unary<std::atanh>},
    {"aten::erf", to_real, unary<std::erf>},
    {"aten::erfc", to_real, unary<std::erfc>},
    {"aten::gamma", to_real, unary<std::tgamma>},
    {"aten::lgamma", to_real, unary<std::lgamma>},
    {"aten::angle", to_real, [](Args a) -> Datum { return std::atan2(0.0, real(a[0])); }},
    {"aten::degrees", to_real,
     [](Args a) -> Datum { return real(a[0]) * (180 / std::numbers::pi); }},
    {"aten::radians", to_real, [](Args a) -> Datum { return real(a[0]) * degree; }},
    {"aten::atan2", two_to_real, binary<std::atan2>},
    {"aten::hypot", two_to_real, binary<std::hypot>},
    {"aten::copysign", two_to_real, binary<std::copysign>},
    {"aten::fmod", two_to_real, binary<std::fmod>},
    {"aten::mathremainder", two_to_real, binary<std::remainder>},
    {"aten::isnan", predicate, [](Args a) -> Datum { return std::isnan(real(a[0])); }},
    {"aten::isinf", predicate, [](Args a) -> Datum { return std::isinf(real(a[0])); }},
    {"aten::isfinite", predicate, [](Args a) -> Datum { return std::isfinite(real(a[0])); }},
    {"aten::factorial", "(a: int) -> int", factorial},
    {"aten::gcd", of_ints, greatest_divisor},
    {"aten::frexp", "(a: float) -> Tuple[float, int]", split_exponent},
    {"aten::modf", "(a: float) -> Tuple[float, float]", split_fraction},
    {"aten::ldexp", "(x: float, i: int) -> float", scale_by_power},
};

}  // namespace

std::span<const Builtin> number_builtins() { return table; }

}  // namespace keyrail::script
