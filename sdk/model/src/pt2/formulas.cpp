#include "formulas.hpp"

#include <cctype>
#include <charconv>
#include <utility>

namespace keyrail::model {
namespace {

constexpr size_t max_length = 4096;
constexpr size_t max_depth = 64;

constexpr int not_precedence = 3;
constexpr int comparison_precedence = 4;
constexpr int unary_precedence = 11;

struct Infix {
  std::string_view sign;
  std::string_view operation;
  int precedence;
};

// A sign comes before any that is its prefix.
constexpr Infix infixes[] = {
    {"or ", "or_", 1}, {"and ", "and_", 2}, {"<<", "lshift", 8},    {">>", "rshift", 8},
    {"==", "eq", 4},   {"!=", "ne", 4},     {"<=", "le", 4},        {">=", "ge", 4},
    {"<", "lt", 4},    {">", "gt", 4},      {"|", "or_", 5},        {"^", "xor", 6},
    {"&", "and_", 7},  {"+", "add", 9},     {"-", "sub", 9},        {"**", "pow", 12},
    {"*", "mul", 10},  {"%", "mod", 10},    {"//", "floordiv", 10}, {"/", "truediv", 10}};

constexpr std::pair<std::string_view, std::string_view> sympy_functions[] = {
    {"Integer", "pos"},
    {"Add", "add"},
    {"Mul", "mul"},
    {"Pow", "pow"},
    {"PowByNatural", "pow"},
    {"FloorDiv", "floordiv"},
    {"CleanDiv", "floordiv"},
    {"Mod", "mod"},
    {"PythonMod", "mod"},
    {"Min", "min"},
    {"Max", "max"},
    {"IntTrueDiv", "truediv"},
    {"FloatTrueDiv", "truediv"},
    {"ToFloat", "float"},
    {"TruncToInt", "int"},
    {"FloorToInt", "floor"},
    {"CeilToInt", "ceil"}};

const Arithmetic* find_function(std::string_view name) {
  for (const auto& [sympy_name, operation] : sympy_functions) {
    if (name == sympy_name) {
      return find_arithmetic(operation);
    }
  }
  for (const std::string_view prefix : {"math.", "torch.sym_", "torch._sym_"}) {
    if (name.starts_with(prefix)) {
      return find_arithmetic(name.substr(prefix.size()));
    }
  }
  return find_arithmetic(name);
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

class Parser {
 public:
  Parser(std::string_view source, const NameLookup& lookup) : rest_(source), lookup_(lookup) {}

  Expression parse() {
    Expression whole = expression(0);
    return failed_ || !rest_.empty() ? Expression() : whole;
  }

 private:
  // With nothing left to read, every caller soon returns.
  Expression give_up() {
    failed_ = true;
    rest_ = {};
    return {};
  }

  bool sees(std::string_view token) {
    while (rest_.starts_with(' ')) {
      rest_.remove_prefix(1);
    }
    return rest_.starts_with(token);
  }

  bool takes(std::string_view token) {
    const bool seen = sees(token);
    rest_.remove_prefix(seen ? token.size() : 0);
    return seen;
  }

  std::string_view take_through(char last) {
    const size_t end = rest_.find(last);
    if (end == std::string_view::npos) {
      give_up();
      return {};
    }
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return taken;
  }

  template <class... Operands>
  static Expression apply(const Arithmetic* operation, Operands... operands) {
    Expression result{.kind = Expression::Kind::operation, .operation = operation};
    (result.operands.push_back(std::move(operands)), ...);
    return result;
  }

  const Infix* next_infix() {
    for (const Infix& infix : infixes) {
      if (sees(infix.sign)) {
        return &infix;
      }
    }
    return nullptr;
  }

  Expression expression(int least_precedence) {
    if (++depth_ > max_depth) {
      return give_up();
    }
    Expression left = operand();
    bool compared = false;
    const Infix* infix = nullptr;
    while ((infix = next_infix()) != nullptr && infix->precedence >= least_precedence) {
      takes(infix->sign);
      Expression right = expression(infix->precedence + (infix->sign == "**" ? 0 : 1));
      left = apply(find_arithmetic(infix->operation), std::move(left), std::move(right));
      // In Python, `a < b < c` does not mean `(a < b) < c`.
      if (infix->precedence == comparison_precedence && std::exchange(compared, true)) {
        return give_up();
      }
    }
    --depth_;
    return left;
  }

  Expression operand() {
    if (takes("(")) {
      Expression inner = expression(0);
      if (takes("if ")) {
        Expression condition = expression(0);
        Expression otherwise = takes("else ") ? expression(0) : give_up();
        inner = apply(find_arithmetic("ite"), std::move(condition), std::move(inner),
                      std::move(otherwise));
      }
      return takes(")") ? inner : give_up();
    }
    if (takes("-")) {
      Expression inner = expression(unary_precedence);
      return inner.fixed() ? Expression::of(-*inner.fixed())
                           : apply(find_arithmetic("neg"), std::move(inner));
    }
    if (takes("not ")) {
      return apply(find_arithmetic("not"), expression(not_precedence));
    }
    if (takes("Symbol('")) {
      const std::string_view name = take_through('\'');
      take_through(')');
      return resolve(name);
    }
    return !rest_.empty() && is_digit(rest_.front()) ? number() : name_or_call();
  }

  Expression number() {
    const char* end = rest_.data() + rest_.size();
    int64_t integer = 0;
    double real = 0;
    const auto as_integer = std::from_chars(rest_.data(), end, integer);
    const auto as_real = std::from_chars(rest_.data(), end, real);
    const bool is_integer = as_integer.ptr == as_real.ptr;
    if ((is_integer ? as_integer.ec : as_real.ec) != std::errc()) {
      return give_up();
    }
    rest_ = {as_real.ptr, end};
    return Expression::of(is_integer ? Scalar(integer) : Scalar(real));
  }

  Expression name_or_call() {
    const char* start = rest_.data();
    while (!rest_.empty()) {
      if (is_in_name(rest_.front())) {
        rest_.remove_prefix(1);
      } else if (rest_.front() == '[' || rest_.starts_with("()")) {
        take_through(rest_.front() == '[' ? ']' : ')');
      } else {
        break;
      }
    }
    if (failed_ || rest_.data() == start) {
      return give_up();
    }
    const std::string_view name(start, rest_.data());
    if (name == "True" || name == "False") {
      return Expression::of(name == "True");
    }
    return takes("(") ? call(find_function(name)) : resolve(name);
  }

  Expression resolve(std::string_view name) {
    Expression found = failed_ ? Expression() : lookup_(name);
    return found.kind == Expression::Kind::unknown ? give_up() : found;
  }

  Expression call(const Arithmetic* operation) {
    std::vector<Expression> operands;
    do {
      operands.push_back(expression(0));
      // Sums, products and extremes take any number of operands.
      if (operation != nullptr && operation->arity == 2 && operands.size() == 2 && sees(",")) {
        Expression so_far = apply(operation, std::move(operands[0]), std::move(operands[1]));
        operands.clear();
        operands.push_back(std::move(so_far));
      }
    } while (takes(","));

    if (!takes(")") || operation == nullptr || operands.size() != operation->arity) {
      return give_up();
    }
    if (operation->name == "pos") {
      return std::move(operands[0]);
    }
    Expression result = apply(operation);
    result.operands = std::move(operands);
    return result;
  }

  std::string_view rest_;
  const NameLookup& lookup_;
  size_t depth_ = 0;
  bool failed_ = false;
};

}  // namespace

Expression parse_formula(std::string_view source, const NameLookup& lookup) {
  return source.size() > max_length ? Expression() : Parser(source, lookup).parse();
}

}  // namespace keyrail::model
