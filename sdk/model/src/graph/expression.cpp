#include "expression.hpp"

namespace keyrail::model {

using Kind = Expression::Kind;

std::optional<Scalar> evaluate(const Expression& expression, SymbolValues values) {
  switch (expression.kind) {
    case Kind::unknown:
      return std::nullopt;
    case Kind::number:
      return expression.number;
    case Kind::symbol:
      return values[expression.symbol];
    case Kind::operation:
      break;
  }
  Scalar operands[Arithmetic::max_arity];
  for (size_t i = 0; i < expression.operands.size(); ++i) {
    const std::optional<Scalar> operand = evaluate(expression.operands[i], values);
    if (!operand) {
      return std::nullopt;
    }
    operands[i] = *operand;
  }
  return expression.operation->apply(operands);
}

std::optional<Linear> as_linear(const Expression& expression) {
  if (expression.kind == Kind::symbol) {
    return Linear{expression.symbol, 1, 0};
  }
  if (expression.operands.size() != 2) {
    return std::nullopt;
  }
  const bool number_first = expression.operands[0].fixed().has_value();
  const std::optional<int64_t> number = expression.operands[number_first ? 0 : 1].fixed();
  std::optional<Linear> form = as_linear(expression.operands[number_first ? 1 : 0]);
  if (!number || !form) {
    return std::nullopt;
  }

  const std::string_view sign = expression.operation->sign;
  bool fits = false;
  if (sign == "+") {
    fits = !__builtin_add_overflow(form->offset, *number, &form->offset);
  } else if (sign == "-" && !number_first) {
    fits = !__builtin_sub_overflow(form->offset, *number, &form->offset);
  } else if (sign == "*" && *number > 0) {
    fits = !__builtin_mul_overflow(form->scale, *number, &form->scale) &&
           !__builtin_mul_overflow(form->offset, *number, &form->offset);
  }
  return fits ? form : std::nullopt;
}

std::string to_text(const Expression& expression, std::span<const std::string> symbols) {
  switch (expression.kind) {
    case Kind::unknown:
      return "?";
    case Kind::number:
      return text(expression.number);
    case Kind::symbol:
      return printable(symbols[expression.symbol]);
    case Kind::operation:
      break;
  }
  const std::string_view sign = expression.operation->sign;
  std::vector<std::string> operands;
  for (const Expression& operand : expression.operands) {
    const bool enclose =
        !sign.empty() && operand.kind == Kind::operation && !operand.operation->sign.empty();
    const std::string inner = to_text(operand, symbols);
    operands.push_back(enclose ? text("(", inner, ")") : inner);
  }
  return sign.empty() ? text(expression.operation->name, "(", operands, ")")
                      : text(operands[0], " ", sign, " ", operands[1]);
}

}  // namespace keyrail::model
