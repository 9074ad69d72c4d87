#include "signs.hpp"

#include "calls.hpp"
#include "refinement.hpp"
#include "script/sugar/known_names.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

struct Sign {
  std::string_view sign;
  std::string_view op;
  /// Between the underscores of its methods' names.
  std::string_view method;
  /// The operator for `x += y` on a tensor.
  std::string_view in_place = {};
};

constexpr Sign signs[] = {{"+", "aten::add", "add", "aten::add_"},
                          {"-", "aten::sub", "sub", "aten::sub_"},
                          {"*", "aten::mul", "mul", "aten::mul_"},
                          {"/", "aten::div", "truediv", "aten::div_"},
                          {"//", "aten::floordiv", "floordiv", "aten::floor_divide_"},
                          {"%", "aten::remainder", "mod", "aten::remainder_"},
                          {"**", "aten::pow", "pow", "aten::pow_"},
                          {"@", "aten::matmul", "matmul"},
                          {"<<", "aten::__lshift__", "lshift", "aten::__ilshift__"},
                          {">>", "aten::__rshift__", "rshift", "aten::__irshift__"},
                          {"&", "aten::__and__", "and", "aten::__iand__"},
                          {"|", "aten::__or__", "or", "aten::__ior__"},
                          {"^", "aten::__xor__", "xor", "aten::__ixor__"},
                          {"==", "aten::eq", "eq"},
                          {"!=", "aten::ne", "ne"},
                          {"<", "aten::lt", "lt"},
                          {"<=", "aten::le", "le"},
                          {">", "aten::gt", "gt"},
                          {">=", "aten::ge", "ge"}};

const Sign& sign_of(std::string_view sign) { return *std::ranges::find(signs, sign, &Sign::sign); }

Term test_identity(Builder& builder, bool is_same, const Sugar& left, const Sugar& right) {
  const auto is_none = [](const Sugar& sugar) {
    return sugar.term() != nullptr && sugar.term()->is(TypeKind::none);
  };
  if ((left.term() == nullptr && is_none(right)) || (right.term() == nullptr && is_none(left))) {
    return builder.constant(!is_same);
  }
  return apply(builder, is_same ? "aten::__is__" : "aten::__isnot__",
               {left.value(builder), right.value(builder)});
}

// A tuple's length is part of its type, so no built-in can join or repeat one.
std::optional<Term> apply_to_tuple(Builder& builder, std::string_view sign, const Term& left,
                                   const Term& right) {
  if (sign == "+" && left.is(TypeKind::tuple) && right.is(TypeKind::tuple)) {
    Terms items = builder.items(left);
    std::ranges::copy(builder.items(right), std::back_inserter(items));
    return builder.tuple(std::move(items));
  }
  const Term& tuple = left.is(TypeKind::tuple) ? left : right;
  const Term& times = left.is(TypeKind::tuple) ? right : left;
  if (sign != "*" || !tuple.is(TypeKind::tuple)) {
    return std::nullopt;
  }
  const Terms once = builder.items(tuple.shared());
  const std::optional<int64_t> count = builder.known_integer(times);
  if (!count && !once.empty() && times.is(TypeKind::integer) &&
      std::ranges::count(once, once[0].type, &Term::type) == std::ssize(once)) {
    return apply(builder, "aten::mul", {builder.list(once, once[0].type), times});
  }
  if (!count || *count > int64_t(max_type_parts / (once.size() + 1))) {
    builder.fail("a tuple can only be repeated a small, constant number of times");
  }
  Terms items;
  for (int64_t i = 0; i < *count; ++i) {
    items.insert(items.end(), once.begin(), once.end());
  }
  return builder.tuple(std::move(items));
}

Term apply_to_values(Builder& builder, const Sign& sign, const Term& left, const Term& right) {
  if (left.is(TypeKind::object) || right.is(TypeKind::object)) {
    if (auto own = call_if_defined(builder, left, text("__", sign.method, "__"), {{right}})) {
      return std::move(*own);
    }
    if (auto own = call_if_defined(builder, right, text("__r", sign.method, "__"), {{left}})) {
      return std::move(*own);
    }
    if (auto own = sign.sign == "!=" ? call_if_defined(builder, left, "__eq__", {{right}})
                                     : std::nullopt) {
      return negate(builder, truth(builder, *own));
    }
    builder.fail("'", sign.sign, "' needs a method __", sign.method, "__ to work on ", left.type,
                 " and ", right.type);
  }
  if (sign.sign == "%" && left.is(TypeKind::string)) {
    return apply(builder, "aten::percentFormat", {left, right});
  }
  if (std::optional<Term> tuple = apply_to_tuple(builder, sign.sign, left, right)) {
    return std::move(*tuple);
  }
  return call_operator(builder, sign.op, {{left}, {right}});
}

}  // namespace

Term apply_unary(Builder& builder, std::string_view sign, const Term& operand) {
  const std::string_view method = sign == "-" ? "__neg__" : sign == "+" ? "__pos__" : "__invert__";
  if (std::optional<Term> own = call_if_defined(builder, operand, method, {})) {
    return std::move(*own);
  }
  if (sign != "+") {
    return apply(builder, sign == "-" ? "aten::neg" : "aten::bitwise_not", {operand});
  }
  if (!operand.is(TypeKind::tensor) && !is_subtype(operand.type, TypeKind::number)) {
    builder.fail("'+' needs a number or a tensor, not ", operand.type);
  }
  return operand;
}

SugarPtr apply_binary(Builder& builder, std::string_view sign, const SugarPtr& left,
                      const SugarPtr& right) {
  if (sign == "is" || sign == "is not") {
    return sugar_of(test_identity(builder, sign == "is", *left, *right));
  }
  if (sign == "in" || sign == "not in") {
    const Term found = right->contains(builder, left->value(builder));
    return sugar_of(sign == "in" ? found : negate(builder, found));
  }
  if (sign == "|" && (left->term() == nullptr || right->term() == nullptr)) {
    const Annotation first = left->annotation(builder);
    const Annotation second = right->annotation(builder);
    return type_sugar(
        {Type::either({first.type, second.type}), std::max(first.broadcast, second.broadcast)});
  }
  const Term first = left->value(builder);
  return sugar_of(apply_to_values(builder, sign_of(sign), first, right->value(builder)));
}

std::optional<Term> apply_in_place(Builder& builder, std::string_view sign, const Term& left,
                                   const Term& right) {
  const Sign& known = sign_of(sign);
  const bool changes_list = left.is(TypeKind::list) && (sign == "+" || sign == "*");
  if (changes_list || (left.is(TypeKind::tensor) && !known.in_place.empty())) {
    apply(builder, known.in_place, {left, right});
    return left;
  }
  return call_if_defined(builder, left, text("__i", known.method, "__"), {{right}});
}

}  // namespace keyrail::script
