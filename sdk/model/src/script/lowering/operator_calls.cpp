#include "calls.hpp"
#include "passing_errors.hpp"
#include "refinement.hpp"
#include "unit.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

struct Choice {
  const Overload* overload = nullptr;
  Match match = {};
};

// The cheapest, and of those the first.
void choose(Builder& builder, const std::vector<Overload>& overloads, const Actuals& actuals,
            Choice& best) {
  for (const Overload& overload : overloads) {
    if (best.overload != nullptr && best.match.cost == 0) {
      return;
    }
    std::optional<Match> match = match_arguments(builder, overload.formals, actuals);
    if (match && (best.overload == nullptr || match->cost < best.match.cost)) {
      best = {&overload, std::move(*match)};
    }
  }
}

// Its parameter may have given it a wider type, such as `number`.
std::optional<Datum> known_argument(const Builder& builder, const Term& term) {
  for (const TypeKind kind :
       {TypeKind::integer, TypeKind::real, TypeKind::boolean, TypeKind::string}) {
    if (std::optional<Datum> value = builder.known(term.as(kind))) {
      return value;
    }
  }
  return builder.known(term);
}

// Only small results are folded, and a failure is left for the run that reaches it.
std::optional<Term> fold(Builder& builder, const Builtin& builtin, const Terms& inputs,
                         const Type& result) {
  constexpr size_t max_string_size = 4096;
  const bool is_small = result.is(TypeKind::boolean) || result.is(TypeKind::integer) ||
                        result.is(TypeKind::real) ||
                        (result.is(TypeKind::string) && builtin.name.starts_with("aten::add"));
  // With no argument, it asks about the world at the time of the run.
  if (!is_small || builtin.has_effect || inputs.empty() || builtin.name.starts_with("cuda::")) {
    return std::nullopt;
  }
  Data arguments;
  for (const Term& input : inputs) {
    std::optional<Datum> value = known_argument(builder, input);
    if (!value || (value->is(Kind::string) && value->string().size() > max_string_size)) {
      return std::nullopt;
    }
    arguments.push_back(std::move(*value));
  }
  try {
    return builder.constant(evaluate(builtin, arguments));
  } catch (const Error& error) {
    rethrow_if_passing(error);
    return std::nullopt;
  }
}

Term add_builtin(Builder& builder, const Choice& choice, const Actuals& actuals) {
  const Signature& signature = *choice.overload->signature;
  const auto arguments =
      convert_arguments(builder, choice.overload->formals, actuals, choice.match);
  Terms inputs(arguments.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = arguments[i] ? *arguments[i]
                             : builder.constant(
                                   *signature.parameters[i].default_value,
                                   substitute(signature.parameters[i].type, choice.match.bindings));
  }
  const Type type = substitute(signature.result, choice.match.bindings);
  if (const std::optional<Term> folded = fold(builder, *signature.builtin, inputs, type)) {
    return *folded;
  }
  Node node = builder.node(NodeKind::builtin, inputs, signature.builtin->name);
  if (type.is(TypeKind::none)) {
    builder.add(std::move(node));
    return builder.constant(Datum());
  }
  Term result = builder.add(std::move(node), type);
  result.is_dtype = signature.builtin->name == "prim::dtype";
  return result;
}

Term add_operator(Builder& builder, const Choice& choice, const Actuals& actuals) {
  const Overload& overload = *choice.overload;
  const auto arguments = convert_arguments(builder, overload.formals, actuals, choice.match);
  Node node = builder.node(NodeKind::call, {}, overload.op->name);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i]) {
      const Formal& formal = overload.formals.each[i];
      const bool is_in_place = node.inputs.size() == i && !formal.is_keyword_only;
      node.inputs.push_back(
          {builder.use(*arguments[i]), std::string(is_in_place ? "" : formal.name)});
    }
  }
  if (overload.op->result_count == 1) {
    return builder.add(std::move(node), overload.result);
  }
  Terms results;
  for (const Type& type : overload.result.parts()) {
    results.push_back(builder.variable(type));
    node.outputs.push_back(results.back().id);
  }
  builder.add(std::move(node));
  return results.empty() ? builder.constant(Datum())
                         : builder.tuple(std::move(results), overload.result.definition());
}

Term add_obstacle(Builder& builder, std::string_view name, std::string obstacle) {
  Node node = builder.node(NodeKind::call, {}, name);
  node.obstacle = std::move(obstacle);
  // Whoever wrote the code may have misspelt it.
  if (!builder.is_archived && builder.at.source != nullptr) {
    node.obstacle += text(" (", printable(builder.at.file()), ", line ", builder.at.line(), ")");
  }
  builder.add(std::move(node));
  return builder.doom();
}

[[noreturn]] void explain(Builder& builder, std::string_view name, const Actuals& actuals) {
  constexpr size_t most_shown = 12;
  Overloads& overloads = builder.unit.overloads();
  const bool has_tensor = !actuals.empty() && actuals[0].term.is(TypeKind::tensor);
  std::array lists{&overloads.builtins(name), &overloads.operators(name)};
  if (has_tensor) {
    std::swap(lists[0], lists[1]);
  }
  std::string message = text("no overload of ", name, " takes ", to_text(actuals));
  size_t count = 0;
  for (const std::vector<Overload>* list : lists) {
    for (const Overload& overload : *list) {
      std::string reason;
      match_arguments(builder, overload.formals, actuals, &reason);
      if (++count <= most_shown) {
        message += text("\n    ", to_text(overload.formals), ": ", reason);
      }
    }
  }
  builder.fail(message, count > most_shown ? text("\n    and ", count - most_shown, " more") : "");
}

// `2 - x` and its kin, which no schema has.
std::optional<Term> reflect(Builder& builder, std::string_view name, const Term& number,
                            const Term& tensor) {
  static constexpr std::pair<std::string_view, std::string_view> reflections[] = {
      {"aten::add", "aten::add"},       {"aten::sub", "aten::rsub"},
      {"aten::mul", "aten::mul"},       {"aten::eq", "aten::eq"},
      {"aten::ne", "aten::ne"},         {"aten::lt", "aten::gt"},
      {"aten::gt", "aten::lt"},         {"aten::le", "aten::ge"},
      {"aten::ge", "aten::le"},         {"aten::__and__", "aten::__and__"},
      {"aten::__or__", "aten::__or__"}, {"aten::__xor__", "aten::__xor__"}};
  for (const auto& [plain, reflected] : reflections) {
    if (name == plain) {
      return apply(builder, reflected, {tensor, number});
    }
  }
  if (name == "aten::div") {
    return apply(builder, "aten::mul", {apply(builder, "aten::reciprocal", {tensor}), number});
  }
  return std::nullopt;
}

// Those whose meaning depends on types that only the compiler knows.
std::optional<Term> lower_binary(Builder& builder, std::string_view name, const Term& left,
                                 const Term& right) {
  if (name == "aten::__is__" || name == "aten::__isnot__") {
    return test_none(builder, left, right, name == "aten::__is__");
  }
  if (left.is(TypeKind::enumeration) && left.type == right.type &&
      (name == "aten::eq" || name == "aten::ne")) {
    return apply(builder, name, {builder.slot(left, 1), builder.slot(right, 1)});
  }
  if (name == "aten::floordiv" && (left.is(TypeKind::tensor) || right.is(TypeKind::tensor))) {
    return apply(builder, "aten::floor_divide", {left, right});
  }
  const bool is_number = is_subtype(left.type, TypeKind::number) || left.is(TypeKind::boolean);
  return is_number && right.is(TypeKind::tensor) ? reflect(builder, name, left, right)
                                                 : std::nullopt;
}

Term resolve(Builder& builder, std::string_view name, const Actuals& actuals) {
  if (actuals.size() == 2 && actuals[1].keyword.empty()) {
    if (auto result = lower_binary(builder, name, actuals[0].term, actuals[1].term)) {
      return std::move(*result);
    }
  }
  Overloads& overloads = builder.unit.overloads();
  Choice best;
  // The built-in forms of `to` overlap with the operator's, and graph passes know only operators.
  if (name == "aten::to") {
    choose(builder, overloads.operators(name), actuals, best);
  }
  if (best.overload == nullptr || best.match.cost >= widening_cost) {
    choose(builder, overloads.builtins(name), actuals, best);
  }
  if (best.overload == nullptr || best.match.cost > 0) {
    choose(builder, overloads.operators(name), actuals, best);
  }
  if (best.overload != nullptr) {
    return best.overload->op != nullptr ? add_operator(builder, best, actuals)
                                        : add_builtin(builder, best, actuals);
  }
  if (!has_operator(builder, name)) {
    return add_obstacle(builder, name, overloads.explain_absence(name));
  }
  if (builder.is_archived && builder.is_reachable()) {
    return add_obstacle(builder, name, text("no overload takes ", to_text(actuals)));
  }
  explain(builder, name, actuals);
}

}  // namespace

Actuals by_position(const Terms& terms) {
  Actuals actuals;
  actuals.reserve(terms.size());
  for (const Term& term : terms) {
    actuals.push_back({term});
  }
  return actuals;
}

Term call_operator(Builder& builder, std::string_view name, const Actuals& actuals) {
  for (const HostObject& function : builder.unit.host().replacements(builder.scope, name)) {
    if (std::optional<Term> result = call_if_fitting(builder, function, actuals)) {
      return std::move(*result);
    }
  }
  return resolve(builder, name, actuals);
}

Term apply(Builder& builder, std::string_view name, const Terms& arguments) {
  return resolve(builder, name, by_position(arguments));
}

bool has_operator(Builder& builder, std::string_view name) {
  Overloads& overloads = builder.unit.overloads();
  return !overloads.builtins(name).empty() || !overloads.operators(name).empty();
}

}  // namespace keyrail::script
