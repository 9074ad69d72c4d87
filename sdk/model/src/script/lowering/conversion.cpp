#include "conversion.hpp"

#include "calls.hpp"
#include "unit.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

bool is_number(const Type& type) {
  return type.is(TypeKind::integer) || type.is(TypeKind::real) || type.is(TypeKind::number);
}

// In a trial it adds no node, and only the cost and whether there is a result count.
class Converter {
 public:
  Converter(Builder& builder, const Leeway& leeway, bool is_trial)
      : builder_(builder), leeway_(leeway), is_trial_(is_trial) {}

  int cost() const { return cost_; }

  std::optional<Term> convert(const Term& term, const Type& type) {
    if (builder_.unit.is_subtype(term.type, type) || builder_.facts(term).is_missing) {
      cost_ +=
          leeway_.is_dtype && !term.is_dtype && term.is(TypeKind::integer) ? reshaping_cost : 0;
      Term same = term;
      same.type = type;
      return same;
    }
    switch (type.kind()) {
      case TypeKind::either:
        return to_union(term, type);
      case TypeKind::list:
        return to_list(term, type);
      case TypeKind::tuple:
        return to_tuple(term, type);
      case TypeKind::dict:
        return to_dict(term, type);
      default:
        return to_single(term, type);
    }
  }

 private:
  std::optional<Term> through(std::string_view op, const Term& term, const Type& type, int cost) {
    cost_ += cost;
    return (is_trial_ ? term : apply(builder_, op, {term})).as(type);
  }

  std::optional<Term> unchanged(const Term& term, int cost) {
    cost_ += cost;
    return term;
  }

  std::optional<Term> to_single(const Term& term, const Type& type) {
    const bool is_bool = term.is(TypeKind::boolean);
    const int cost =
        term.is(TypeKind::tensor) || term.is(TypeKind::number) ? narrowing_cost : widening_cost;
    if (type.is(TypeKind::integer) && (cost == narrowing_cost || is_bool)) {
      return through(term.is(TypeKind::tensor) ? "aten::IntImplicit" : "aten::Int", term, type,
                     cost);
    }
    if (type.is(TypeKind::real) && (cost == narrowing_cost || term.is(TypeKind::integer))) {
      return through(term.is(TypeKind::tensor) ? "aten::FloatImplicit" : "aten::Float", term, type,
                     cost);
    }
    if (type.is(TypeKind::number) && term.is(TypeKind::tensor)) {
      return through("aten::ScalarImplicit", term, type, cost);
    }
    if (type.is(TypeKind::number) && is_bool) {
      return leeway_.is_operand ? unchanged(term, reshaping_cost)
                                : through("aten::Int", term, type, widening_cost);
    }
    if (type.is(TypeKind::device) && term.is(TypeKind::string)) {
      return through("aten::device", term, type, widening_cost);
    }
    if (type.is(TypeKind::tensor) && leeway_.wraps_numbers && (is_number(term.type) || is_bool)) {
      return unchanged(term, widening_cost);
    }
    return std::nullopt;
  }

  std::optional<Term> to_union(const Term& term, const Type& type) {
    std::optional<int> least;
    const Type* best = nullptr;
    for (const Type& alternative : type.parts()) {
      const std::optional<int> cost = conversion_cost(builder_, term, alternative, leeway_);
      if (cost && (!least || *cost < *least)) {
        least = cost;
        best = &alternative;
      }
    }
    if (best != nullptr && is_trial_) {
      return unchanged(term, *least);
    }
    if (best != nullptr) {
      const Term converted = *convert(term, *best);
      return leeway_.is_operand ? converted : converted.as(type);
    }
    const bool may_broadcast = leeway_.is_operand && leeway_.broadcast > 0 && type.is_optional() &&
                               type.part(0).is(TypeKind::list) &&
                               term.type == Type::optional(type.part(0).part(0));
    return may_broadcast ? unchanged(term, reshaping_cost) : std::nullopt;
  }

  // Of a tuple, or of a list or a dict that is fresh.
  Terms items_of(const Term& term) {
    const std::optional<Terms>& known = builder_.facts(term).items;
    if (!term.is(TypeKind::tuple)) {
      return *known;
    }
    if (known || !is_trial_) {
      return builder_.items(term);
    }
    Terms stand_ins;
    for (const Type& part : term.type.parts()) {
      stand_ins.push_back({.type = part});
    }
    return stand_ins;
  }

  // The types repeat if there are fewer of them than items.
  std::optional<Terms> convert_each(Terms items, std::span<const Type> types) {
    const Leeway outer = std::exchange(leeway_, {.is_operand = leeway_.is_operand});
    const int before = std::exchange(cost_, 0);
    bool fits = true;
    int dearest = 0;
    for (size_t i = 0; i < items.size() && fits; ++i) {
      const std::optional<Term> item = convert(items[i], types[i % types.size()]);
      fits = item.has_value();
      items[i] = item.value_or(items[i]);
      dearest = std::max(dearest, std::exchange(cost_, 0));
    }
    leeway_ = outer;
    cost_ = before + dearest + reshaping_cost;
    return fits ? std::optional(std::move(items)) : std::nullopt;
  }

  std::optional<Term> to_list(const Term& term, const Type& type) {
    const Type& item = type.part(0);
    std::optional<Terms> items;
    if (term.is(TypeKind::tuple) || (term.is(TypeKind::list) && term.is_fresh)) {
      items = convert_each(items_of(term), type.parts());
    } else if (term.is(TypeKind::list)) {
      const Type& given = term.type.part(0);
      const bool fits =
          is_subtype(given, item) || (given.is(TypeKind::integer) && item.is(TypeKind::real));
      return leeway_.is_operand && fits ? unchanged(term, reshaping_cost) : std::nullopt;
    } else if (leeway_.broadcast > 0 && is_number(term.type) && !term.is_dtype) {
      items = convert_each(Terms(leeway_.broadcast, term), type.parts());
    }
    if (!items) {
      return std::nullopt;
    }
    return is_trial_ ? term : builder_.list(std::move(*items), item);
  }

  std::optional<Term> to_tuple(const Term& term, const Type& type) {
    if (!term.is(TypeKind::tuple) || term.type.parts().size() != type.parts().size() ||
        (term.type.definition() && type.definition())) {
      return std::nullopt;
    }
    std::optional<Terms> items = convert_each(items_of(term), type.parts());
    if (!items) {
      return std::nullopt;
    }
    return is_trial_ ? term : builder_.tuple(std::move(*items), type.definition());
  }

  std::optional<Term> to_dict(const Term& term, const Type& type) {
    std::optional<Terms> items = term.is(TypeKind::dict) && term.is_fresh
                                     ? convert_each(items_of(term), type.parts())
                                     : std::nullopt;
    if (!items) {
      return std::nullopt;
    }
    return is_trial_ ? term : builder_.dict(std::move(*items), type);
  }

  Builder& builder_;
  Leeway leeway_;
  bool is_trial_;
  int cost_ = 0;
};

}  // namespace

std::optional<int> conversion_cost(Builder& builder, const Term& term, const Type& type,
                                   const Leeway& leeway) {
  Converter trial(builder, leeway, true);
  return trial.convert(term, type) ? std::optional(trial.cost()) : std::nullopt;
}

Term convert(Builder& builder, const Term& term, const Type& type, std::string_view what,
             const Leeway& leeway) {
  std::optional<Term> result = Converter(builder, leeway, false).convert(term, type);
  if (!result) {
    builder.fail(what, " must be ", type, ", not ", term.type,
                 builder.unit.explain_misfit(term.type, type));
  }
  return std::move(*result);
}

Type common_type(Builder& builder, std::span<const Type> types) {
  Type common = types.empty() ? TypeKind::tensor : types[0];
  for (const Type& type : types) {
    const std::optional<Type> wider = builder.unit.unify(common, type);
    common = wider ? *wider : Type::either({common, type});
  }
  return common;
}

Term list_of(Builder& builder, Terms items) {
  std::vector<Type> types(items.size());
  std::ranges::transform(items, types.begin(), &Term::type);
  return builder.list(std::move(items), common_type(builder, types));
}

Term dict_of(Builder& builder, Terms items) {
  std::array<std::vector<Type>, 2> types;
  for (size_t i = 0; i < items.size(); ++i) {
    types[i % 2].push_back(items[i].type);
  }
  const Type key = items.empty() ? TypeKind::string : common_type(builder, types[0]);
  return builder.dict(std::move(items), dict_type(builder, key, common_type(builder, types[1])));
}

Type dict_type(Builder& builder, const Type& key, const Type& value) {
  if (key.is(TypeKind::list) || key.is(TypeKind::dict) || key.is(TypeKind::object)) {
    builder.fail("the keys of a dict cannot be of type ", key);
  }
  return Type::dict(key, value);
}

Term truth(Builder& builder, const Term& term) {
  switch (term.type.kind()) {
    case TypeKind::boolean:
      return term;
    case TypeKind::none:
      return builder.constant(false);
    case TypeKind::tuple:
      return builder.constant(!term.type.parts().empty());
    case TypeKind::integer:
    case TypeKind::real:
    case TypeKind::number:
    case TypeKind::tensor:
      return apply(builder, "aten::Bool", {term});
    case TypeKind::string:
    case TypeKind::list:
    case TypeKind::dict:
      return truth(builder, apply(builder, "aten::len", {term}));
    case TypeKind::object:
      for (const std::string_view method : {"__bool__", "__len__"}) {
        if (const std::optional<Term> answer = call_if_defined(builder, term, method, {})) {
          const bool is_plain = answer->is(TypeKind::boolean) || answer->is(TypeKind::integer);
          return is_plain ? truth(builder, *answer)
                          : convert(builder, *answer, TypeKind::boolean, method);
        }
      }
      return builder.constant(true);
    default:
      builder.fail("a value of type ", term.type, " cannot be a condition",
                   term.type.is_optional() ? ": test it with `is not None`" : "");
  }
}

}  // namespace keyrail::script
