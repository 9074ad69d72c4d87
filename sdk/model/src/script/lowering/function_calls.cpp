#include "calls.hpp"
#include "unit.hpp"

namespace keyrail::script {
namespace {

Terms fill_in(Builder& builder, const Formals& formals, std::span<const Parameter> parameters,
              const Actuals& actuals, const Match& match) {
  const auto arguments = convert_arguments(builder, formals, actuals, match);
  Terms inputs(arguments.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = arguments[i] ? *arguments[i]
                             : builder.constant(*parameters[i].default_value, parameters[i].type);
  }
  return inputs;
}

struct Bound {
  Callable* callable;
  Terms inputs;
};

Bound choose(Builder& builder, const std::vector<Callable*>& overloads, const Actuals& actuals) {
  Callable* best = nullptr;
  Match cheapest;
  for (Callable* overload : overloads) {
    std::optional<Match> match = match_arguments(builder, overload->formals, actuals);
    if (match && (best == nullptr || match->cost < cheapest.cost)) {
      best = overload;
      cheapest = std::move(*match);
    }
  }
  if (best != nullptr) {
    return {best, fill_in(builder, best->formals, best->procedure->parameters, actuals, cheapest)};
  }
  std::string reasons;
  for (const Callable* overload : overloads) {
    std::string reason;
    match_arguments(builder, overload->formals, actuals, &reason);
    reasons += text("\n    ", to_text(overload->formals), ": ", reason);
  }
  builder.fail(overloads[0]->procedure->name, " cannot be called with ", to_text(actuals), reasons);
}

Term invoke(Builder& builder, Callable& callable, const Terms& inputs) {
  const Procedure& procedure = *callable.procedure;
  if (callable.owner && callable.owner->kind == Class::Kind::interface) {
    return builder.add(builder.node(NodeKind::method, inputs, callable.definition->text),
                       procedure.result);
  }
  if (callable.state == Callable::State::compiling) {
    if (!callable.has_result_type) {
      builder.fail(procedure.name, " calls itself, so its result needs an annotation");
    }
    callable.calls_itself = true;
  }
  calling(builder.at, procedure.name, [&] { builder.unit.compile(callable); });
  Node node = builder.node(NodeKind::invoke, inputs, procedure.name);
  node.callee = &procedure;
  Term result = builder.add(std::move(node), procedure.result);
  if (callable.never_returns) {
    const Term missing = builder.doom();
    return callable.has_result_type ? result : missing;
  }
  return result;
}

bool is_unused(Builder& builder, const HostObject& function) {
  return builder.unit.source_of(function.handle).mark == FunctionMark::unused;
}

// What a pre-hook returned becomes the inputs, unless it is None.
void replace_inputs(Builder& builder, const Term& returned, const Callable& forward,
                    Terms& inputs) {
  if (returned.is(TypeKind::none)) {
    return;
  }
  const std::span parameters = std::span(forward.procedure->parameters).subspan(1);
  std::vector<Type> types;
  for (const Parameter& parameter : parameters) {
    types.push_back(parameter.type);
  }
  const Term given = returned.is(TypeKind::tuple) ? returned : builder.tuple({returned});
  const Terms items =
      builder.items(convert(builder, given, Type::tuple(types), "the result of a pre-hook"));
  std::copy(items.begin(), items.end(), inputs.begin() + 1);
}

}  // namespace

void refuse_unused(Builder& builder, std::string_view name) {
  builder.exit(NodeKind::raise,
               {builder.constant(text(name, " is marked as unused, so it cannot be called"))},
               "builtins.RuntimeError");
}

Term call_function(Builder& builder, const HostObject& function, const ClassPtr& owner,
                   const Actuals& actuals) {
  const std::string_view name = last_name(function.name);
  if (calling(builder.at, name, [&] { return is_unused(builder, function); })) {
    refuse_unused(builder, name);
    return builder.doom();
  }
  const auto overloads =
      calling(builder.at, name, [&] { return builder.unit.declare(function, owner); });
  const Bound bound = choose(builder, overloads, actuals);
  return invoke(builder, *bound.callable, bound.inputs);
}

std::optional<Term> call_if_fitting(Builder& builder, const HostObject& function,
                                    const Actuals& actuals) {
  Callable& callable = *builder.unit.declare(function)[0];
  const std::optional<Match> match = match_arguments(builder, callable.formals, actuals);
  // A dearer match would turn a tensor into a number, or a number into another.
  if (!match || match->cost >= widening_cost) {
    return std::nullopt;
  }
  const std::span parameters(callable.procedure->parameters);
  return invoke(builder, callable, fill_in(builder, callable.formals, parameters, actuals, *match));
}

std::optional<Term> call_if_defined(Builder& builder, const Term& receiver, std::string_view method,
                                    Actuals actuals) {
  const bool has_methods = receiver.is(TypeKind::object) || receiver.is(TypeKind::interface);
  const ClassPtr& owner = receiver.type.definition();
  const std::optional<HostObject> member =
      has_methods ? builder.unit.member(owner, method) : std::nullopt;
  if (!member || member->kind != HostKind::function) {
    return std::nullopt;
  }
  actuals.insert(actuals.begin(), {receiver});
  return call_function(builder, *member, owner, actuals);
}

Term call_module(Builder& builder, const Term& module, Actuals actuals, std::string_view forward) {
  const ClassPtr& owner = module.type.definition();
  const HostType& described = builder.unit.find_info(owner)->described;
  if (described.pre_hooks.empty() && described.hooks.empty()) {
    if (std::optional<Term> result = call_if_defined(builder, module, forward, actuals)) {
      return std::move(*result);
    }
  }
  const std::vector<Callable*> overloads =
      calling(builder.at, forward, [&] { return builder.unit.method(owner, forward); });
  if (overloads.empty()) {
    builder.fail("the module ", module.type, " has no forward method, so it cannot be called");
  }
  actuals.insert(actuals.begin(), {module});
  Bound bound = choose(builder, overloads, actuals);
  const auto arguments = [&] {
    return builder.tuple({bound.inputs.begin() + 1, bound.inputs.end()}).shared();
  };
  for (const HostObject& hook : described.pre_hooks) {
    const Term returned = call_function(builder, hook, owner, {{module}, {arguments()}});
    replace_inputs(builder, returned, *bound.callable, bound.inputs);
  }
  Term output = invoke(builder, *bound.callable, bound.inputs);
  for (const HostObject& hook : described.hooks) {
    const Term returned = call_function(builder, hook, owner, {{module}, {arguments()}, {output}});
    output = returned.is(TypeKind::none) ? output : returned;
  }
  return output;
}

Terms complete_arguments(Builder& builder, std::string_view callee, const Formals& formals,
                         std::span<const Parameter> parameters, const Actuals& actuals) {
  std::string reason;
  const std::optional<Match> match = match_arguments(builder, formals, actuals, &reason);
  if (!match) {
    builder.fail(callee, " cannot be called with ", to_text(actuals), ": ", reason);
  }
  return fill_in(builder, formals, parameters, actuals, *match);
}

}  // namespace keyrail::script
