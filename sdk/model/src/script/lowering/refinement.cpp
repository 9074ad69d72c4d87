#include "refinement.hpp"

#include "calls.hpp"
#include "unit.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

std::vector<Type> alternatives_of(const Type& type) {
  if (type.is(TypeKind::number)) {
    return {TypeKind::integer, TypeKind::real};
  }
  if (!type.is(TypeKind::either)) {
    return {type};
  }
  std::vector<Type> all;
  for (const Type& part : type.parts()) {
    const std::vector<Type> inner = alternatives_of(part);
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

// An archive spells out its casts, and its types must stay as they were printed.
void record(Builder& builder, const Term& test, const Term& subject, const Type& if_true,
            const Type& if_false) {
  if (!subject.name.empty() && !builder.is_archived) {
    Facts& facts = builder.learn(test);
    facts.if_true = {{subject.name, subject.id, if_true}};
    facts.if_false = {{subject.name, subject.id, if_false}};
  }
}

}  // namespace

std::optional<Term> test_none(Builder& builder, const Term& left, const Term& right, bool is_same) {
  if (!left.is(TypeKind::none) && !right.is(TypeKind::none)) {
    return std::nullopt;
  }
  const Term& subject = left.is(TypeKind::none) ? right : left;
  const Term is_none = test_instance(builder, subject, {TypeKind::none});
  return is_same ? is_none : negate(builder, is_none);
}

Term test_instance(Builder& builder, const Term& term, const std::vector<Type>& types,
                   const std::vector<TypeKind>& kinds) {
  std::vector<Type> wanted;
  for (const Type& type : types) {
    const std::vector<Type> inner = alternatives_of(type);
    wanted.insert(wanted.end(), inner.begin(), inner.end());
  }
  std::vector<Type> passing;
  std::vector<Type> failing;
  for (const Type& held : alternatives_of(term.type)) {
    const auto covers = [&](const Type& type) { return builder.unit.is_subtype(held, type); };
    if (std::ranges::any_of(wanted, covers) || std::ranges::count(kinds, held.kind()) > 0) {
      passing.push_back(held);
      continue;
    }
    failing.push_back(held);
    for (const Type& type : wanted) {
      if (builder.unit.is_subtype(type, held)) {
        passing.push_back(type);
      }
    }
    if (held.is(TypeKind::any) && !kinds.empty()) {
      builder.fail("a value of type Any can only be tested for a whole type, such as List[int]");
    }
  }
  if (passing.empty() || failing.empty()) {
    return builder.constant(failing.empty());
  }
  Node node = builder.node(NodeKind::test, {term});
  node.tested = Type::either(passing);
  const Type if_true = node.tested;
  Term result = builder.add(std::move(node), TypeKind::boolean);
  record(builder, result, term, if_true, Type::either(failing));
  return result;
}

Term negate(Builder& builder, const Term& condition) {
  Term result = apply(builder, "aten::__not__", {condition});
  const Facts before = builder.facts(condition);
  if (!before.if_true.empty() || !before.if_false.empty()) {
    builder.learn(result) = {.if_true = before.if_false, .if_false = before.if_true};
  }
  return result;
}

Refinements both(Refinements first, const Refinements& second) {
  for (const Refinement& later : second) {
    std::erase_if(first, [&](const Refinement& earlier) { return earlier.name == later.name; });
    first.push_back(later);
  }
  return first;
}

Refinements one_of(const Refinements& first, const Refinements& second) {
  Refinements common;
  for (const Refinement& a : first) {
    const auto b = std::ranges::find(second, a.name, &Refinement::name);
    if (b != second.end() && b->id == a.id) {
      common.push_back({a.name, a.id, Type::either({a.type, b->type})});
    }
  }
  return common;
}

}  // namespace keyrail::script
