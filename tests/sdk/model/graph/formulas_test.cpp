// The expected values are Python's.
#include "pt2/formulas.hpp"

#include "support/checks.hpp"

using namespace keyrail::model;

namespace {

const std::vector<std::string> symbols = {"s0"};

Expression parse(std::string_view source) {
  return parse_formula(source, [](std::string_view name) {
    return name == "s0" || name == "L['a b'].size()[1]" ? Expression::of_symbol(0) : Expression();
  });
}

/// With s0 = 10.
std::string value_of(std::string_view source) {
  const std::optional<kr::Scalar> values[] = {10};
  const std::optional<kr::Scalar> value = evaluate(parse(source), values);
  return value ? kr::text(*value) : "unknown";
}

doctest::String error_in(std::string_view source) {
  return error_of([&] { value_of(source); });
}

}  // namespace

TEST_CASE("division rounds down, and a remainder has the sign of the divisor") {
  CHECK(value_of("-7 // 2") == "-4");
  CHECK(value_of("7 // -2") == "-4");
  CHECK(value_of("-7 // -2") == "3");
  CHECK(value_of("-7 % 2") == "1");
  CHECK(value_of("7 % -2") == "-1");
  CHECK(value_of("-7.5 // 2") == "-4.0");
  CHECK(value_of("-7.5 % 2") == "0.5");
  CHECK(value_of("1 // 0.1") == "9.0");
  CHECK(value_of("6 / 3") == "2.0");
  CHECK(value_of("(-9223372036854775807 - 1) % -1") == "0");
}

TEST_CASE("ints, floats and bools mix as in Python") {
  CHECK(value_of("True + True") == "2");
  CHECK(value_of("True & False") == "False");
  CHECK(value_of("6 & True") == "0");
  CHECK(value_of("2 ** 62") == "4611686018427387904");
  CHECK(value_of("2 ** -1") == "0.5");
  CHECK(value_of("-5 >> 1") == "-3");
  CHECK(value_of("-1 << 63") == "-9223372036854775808");
  CHECK(value_of("9007199254740993 == 9007199254740992.0") == "False");
  CHECK(value_of("round(2.5)") == "2");
  CHECK(value_of("math.trunc(-2.7)") == "-2");
  CHECK(value_of("math.ceil(s0 / 3)") == "4");
  CHECK(value_of("torch.sym_max(3, 2.5)") == "3.0");
}

TEST_CASE("what overflows or has no value is an error") {
  CHECK(error_in("9223372036854775807 + 1") == Contains("does not fit in 64 bits"));
  CHECK(error_in("-9223372036854775807 - 2") == Contains("does not fit in 64 bits"));
  CHECK(error_in("4294967296 * 4294967296") == Contains("does not fit in 64 bits"));
  CHECK(error_in("(-9223372036854775807 - 1) // -1") == Contains("does not fit in 64 bits"));
  CHECK(error_in("2 ** 63") == Contains("does not fit in 64 bits"));
  CHECK(error_in("1 << 63") == Contains("does not fit in 64 bits"));
  CHECK(error_in("int(1e19)") == Contains("does not fit"));
  CHECK(error_in("s0 // 0") == Contains("division of 10 by zero"));
  CHECK(error_in("s0 % 0.0") == Contains("by zero"));
  CHECK(error_in("math.sqrt(-1)") == Contains("domain"));
  CHECK(error_in("1.5 & 1") == Contains("expected an int"));
}

TEST_CASE("operators bind as in Python") {
  CHECK(value_of("2 + 3 * s0") == "32");
  CHECK(value_of("s0 - 3 - 2") == "5");
  CHECK(value_of("-2 ** 2") == "-4");
  CHECK(value_of("2 ** 3 ** 2") == "512");
  CHECK(value_of("not s0 == 3 and s0 % 5 == 0") == "True");
  CHECK(value_of("(1 if s0 > 20 else 2) + 1") == "3");
  CHECK(value_of("min(16*L['a b'].size()[1], 200, 170) == 160") == "True");
}

TEST_CASE("SymPy's constructors are read, and linear forms are recognised") {
  const Expression size =
      parse("Add(Mul(Integer(2), Symbol('s0', positive=True, integer=True)), Integer(-1))");
  CHECK(to_text(size, symbols) == "(2 * s0) + -1");
  CHECK((as_linear(size) == Linear{0, 2, -1}));
  CHECK((as_linear(parse("2*s0 - 1")) == as_linear(size)));
  CHECK(!as_linear(parse("s0 * s0")));
  CHECK(!as_linear(parse("1 - s0")));
  CHECK(value_of("FloorDiv(Add(Symbol('s0'), Integer(1), Integer(2)), Integer(4))") == "3");
}

TEST_CASE("text that is not wholly understood has no value") {
  for (const char* source : {"", "1 +", "(1", "1 2", "s1", "Symbol('s0", "s0[", "open('x')",
                             "min(1)", "1 < 2 < 3", "99999999999999999999"}) {
    CAPTURE(source);
    CHECK(value_of(source) == "unknown");
  }
  CHECK(value_of(std::string(1000, '(') + "1" + std::string(1000, ')')) == "unknown");
}
