#include "calls.hpp"
#include "lowering.hpp"
#include "refinement.hpp"
#include "script/sugar/sequences.hpp"
#include "signs.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

// The one alternative of that kind: List[int] of Optional[List[int]].
std::optional<Type> of_kind(const std::optional<Type>& expected, TypeKind kind) {
  if (!expected || !expected->is(TypeKind::either)) {
    return expected && expected->is(kind) ? expected : std::nullopt;
  }
  const std::span<const Type> parts = expected->parts();
  return std::ranges::count(parts, kind, &Type::kind) == 1
             ? std::optional(*std::ranges::find(parts, kind, &Type::kind))
             : std::nullopt;
}

std::optional<Type> part_of(const std::optional<Type>& type, size_t index) {
  return type && index < type->parts().size() ? std::optional(type->part(index)) : std::nullopt;
}

// The language has no complex type. A tensor with no dimensions promotes as such a number does.
Tensor imaginary_constant(double part) {
  return Tensor::over(Tensor::of<double>({0, part}, {2}).storage(), DType::complex128, {});
}

}  // namespace

Lowering::Visit::Visit(Lowering& lowering, const Tree& tree)
    : builder_(lowering.builder_),
      outer_(std::exchange(builder_.at, tree.range)),
      level_(builder_.unit, tree.range) {
  builder_.unit.take_step(tree.range);
}

SugarPtr Lowering::expression(const Tree& tree, const std::optional<Type>& expected) {
  const Visit visit(*this, tree);
  SugarPtr result = evaluate(tree, expected);
  visit.leave();
  return result;
}

Term Lowering::value(const Tree& tree, const std::optional<Type>& expected) {
  const Visit visit(*this, tree);
  Term result = evaluate(tree, expected)->value(builder_);
  visit.leave();
  return result;
}

SugarPtr Lowering::evaluate(const Tree& tree, const std::optional<Type>& expected) {
  switch (tree.kind) {
    case Syntax::name:
      return read(tree.text);
    case Syntax::attribute:
      return expression(tree[0])->attribute(builder_, tree.text);
    case Syntax::call:
      return call(tree, expected);
    case Syntax::subscript: {
      const SugarPtr whole = expression(tree[0]);
      return whole->item(builder_, *expression(tree[1]), expected);
    }
    case Syntax::slice:
      return slice(tree);
    case Syntax::ellipsis:
      return std::make_shared<EllipsisSugar>();
    case Syntax::lambda:
      return closure(tree);
    case Syntax::tuple: {
      const std::optional<Type> type = of_kind(expected, TypeKind::tuple);
      return tuple_sugar(builder_,
                         items(tree.children, [&](size_t i) { return part_of(type, i); }));
    }
    case Syntax::binary:
    case Syntax::compare: {
      const SugarPtr left = expression(tree[0]);
      return apply_binary(builder_, tree.text, left, expression(tree[1]));
    }
    case Syntax::conditional:
      return conditional(tree, expected);
    default:
      return sugar_of(compute(tree, expected));
  }
}

Term Lowering::compute(const Tree& tree, const std::optional<Type>& expected) {
  switch (tree.kind) {
    case Syntax::integer:
      return builder_.constant(integer_value(tree));
    case Syntax::real:
      return builder_.constant(real_value(tree));
    case Syntax::imaginary:
      return builder_.constant(imaginary_constant(real_value(tree)));
    case Syntax::string:
      return builder_.constant(tree.text);
    case Syntax::true_literal:
    case Syntax::false_literal:
      return builder_.constant(tree.is(Syntax::true_literal));
    case Syntax::none_literal:
      return builder_.constant(Datum());
    case Syntax::f_string:
      return f_string(tree);
    case Syntax::list:
      return list(tree, of_kind(expected, TypeKind::list));
    case Syntax::dict:
      return dict(tree, of_kind(expected, TypeKind::dict));
    case Syntax::list_comprehension:
    case Syntax::generator:
      return comprehension(tree, of_kind(expected, TypeKind::list));
    case Syntax::dict_comprehension:
      return comprehension(tree, of_kind(expected, TypeKind::dict));
    case Syntax::unary:
      return tree.text == "not" ? negate(builder_, condition(tree[0]))
                                : apply_unary(builder_, tree.text, value(tree[0]));
    case Syntax::logical:
      return logical(tree.text == "and", condition(tree[0]), [&] { return condition(tree[1]); });
    case Syntax::compare_chain: {
      Term all = condition(tree[0]);
      for (const Tree& link : tree.from(1)) {
        all = logical(true, all, [&] { return condition(link); });
      }
      return all;
    }
    default:
      builder_.fail(describe(tree.kind), " is not part of the script language");
  }
}

SugarPtr Lowering::read(std::string_view name) {
  if (const Binding* binding = locals_.find(name)) {
    if (!binding->sugar) {
      builder_.fail("'", name, "' ", binding->problem);
    }
    return binding->sugar;
  }
  SugarPtr global = find_global(builder_, name);
  if (!global) {
    builder_.fail("the name '", name, "' is not defined");
  }
  return global;
}

Sugars Lowering::items(std::span<const Tree> trees,
                       const std::function<std::optional<Type>(size_t)>& expected) {
  Sugars all;
  for (const Tree& tree : trees) {
    if (tree.is(Syntax::starred)) {
      std::ranges::move(expression(tree[0])->static_items(builder_), std::back_inserter(all));
    } else {
      all.push_back(expression(tree, expected(all.size())));
    }
  }
  return all;
}

Term Lowering::list(const Tree& tree, const std::optional<Type>& expected) {
  const std::optional<Type> wanted = part_of(expected, 0);
  Terms terms;
  for (const SugarPtr& item : items(tree.children, [&](size_t) { return part_of(expected, 0); })) {
    const Term term = item->value(builder_);
    terms.push_back(wanted ? convert(builder_, term, *wanted, "an item of the list") : term);
  }
  return wanted ? builder_.list(std::move(terms), *wanted) : list_of(builder_, std::move(terms));
}

Term Lowering::dict(const Tree& tree, const std::optional<Type>& expected) {
  Terms terms;
  for (const Tree& pair : tree.children) {
    if (!pair.is(Syntax::pair)) {
      fail_at(pair.range, "** is not part of the script language");
    }
    for (const size_t side : {0, 1}) {
      const std::optional<Type> wanted = part_of(expected, side);
      const Term term = value(pair[side], wanted);
      terms.push_back(wanted ? convert(builder_, term, *wanted, side == 0 ? "a key" : "a value")
                             : term);
    }
  }
  return expected ? builder_.dict(std::move(terms), *expected)
                  : dict_of(builder_, std::move(terms));
}

Term Lowering::f_string(const Tree& tree) {
  std::string pattern;
  Terms arguments(1);
  for (const Tree& piece : tree.children) {
    if (piece.is(Syntax::string) && piece.text.find_first_of("{}") == std::string::npos) {
      pattern += piece.text;
      continue;
    }
    if (piece.is(Syntax::formatted) && (piece[1] || (!piece.text.empty() && piece.text != "s"))) {
      fail_at(piece.range, "an f-string in a script takes no format or conversion: use '%'");
    }
    pattern += "{}";
    arguments.push_back(value(piece.is(Syntax::string) ? piece : piece[0]));
  }
  arguments[0] = builder_.constant(pattern);
  return arguments.size() == 1 ? arguments[0] : apply(builder_, "aten::format", arguments);
}

SugarPtr Lowering::slice(const Tree& tree) {
  Terms bounds;
  for (const Tree& bound : tree.children) {
    bounds.push_back(bound ? value(bound) : builder_.constant(Datum()));
  }
  return std::make_shared<SliceSugar>(builder_, bounds[0], bounds[1], bounds[2]);
}

SugarPtr Lowering::call(const Tree& tree, const std::optional<Type>& expected) {
  const SugarPtr callee = expression(tree[0]);
  Call call{.expected = expected};
  for (const Tree& argument : tree.from(1)) {
    const bool follows_keyword = !call.arguments.empty() && !call.arguments.back().keyword.empty();
    if (argument.is(Syntax::keyword)) {
      call.arguments.push_back({expression(argument[0]), argument.text});
    } else if (argument.is(Syntax::double_starred) || follows_keyword) {
      fail_at(argument.range, "only keywords can follow a keyword, and ** is not supported");
    } else if (argument.is(Syntax::starred)) {
      for (SugarPtr& item : expression(argument[0])->static_items(builder_)) {
        call.arguments.push_back({std::move(item)});
      }
    } else {
      call.arguments.push_back({expression(argument, callee->expects(builder_, call))});
    }
  }
  return callee->call(builder_, call);
}

}  // namespace keyrail::script
