// Lambdas and inner functions, which archives use for `fork`. Each call compiles one for the types
// of its arguments, and passes it the variables that it reads.
#include "lowering.hpp"

namespace keyrail::script {
namespace {

void add_names(const Tree& tree, std::set<std::string_view>& names) {
  if (tree.is(Syntax::name)) {
    names.insert(tree.text);
  }
  for (const Tree& child : tree.children) {
    add_names(child, names);
  }
}

}  // namespace

SugarPtr Lowering::closure(const Tree& definition) {
  for (const Tree& parameter : definition[0].children) {
    if (!parameter.is(Syntax::parameter) || parameter[1]) {
      fail_at(parameter.range,
              "an inner function takes only positional parameters with no default");
    }
  }
  if (definition.size() > 3) {
    fail_at(definition[3].range, "an inner function cannot have a decorator");
  }
  return callable_sugar("an inner function", [this, &definition](Builder&, const Call& call) {
    return sugar_of(call_closure(definition, call));
  });
}

Term Lowering::call_closure(const Tree& definition, const Call& call) {
  const bool is_lambda = definition.is(Syntax::lambda);
  const std::string_view name = is_lambda ? "lambda" : definition.text;
  const Tree& body = definition[is_lambda ? 1 : 2];
  const std::span<const Tree> parameters = definition[0].children;
  const Sugars arguments = call.positional(builder_, name, parameters.size(), parameters.size());
  const auto annotation = [&](const Tree& tree) {
    return builder_.unit.annotation(tree, builder_.scope).type;
  };

  std::map<std::string_view, SugarPtr> given;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Tree& parameter = parameters[i];
    const Term term = arguments[i]->value(builder_);
    given[parameter.text] = sugar_of(
        parameter[0] ? convert(builder_, term, annotation(parameter[0]), parameter.text) : term);
  }
  Names used;
  add_names(body, used);
  for (const std::string_view variable : used) {
    if (const Binding* binding = locals_.find(variable)) {
      given.emplace(variable, binding->sugar);
    }
  }

  const Unit::Level level(builder_.unit, builder_.at, levels_per_call);
  Builder inside(builder_.unit, builder_.scope, builder_.is_archived);
  inside.at = definition.range;
  Lowering lowering(inside);
  Procedure procedure{.name = std::string(name)};
  Terms inputs;
  for (const auto& [variable, sugar] : given) {
    if (const Term* term = sugar ? sugar->term() : nullptr) {
      const Term parameter = inside.variable(term->type);
      inside.current().block.parameters.push_back(parameter.id);
      procedure.parameters.push_back({std::string(variable), term->type});
      inputs.push_back(*term);
      lowering.bind(variable, sugar_of(parameter));
    } else if (sugar && sugar->is_static()) {
      lowering.bind(variable, sugar);
    } else {
      lowering.locals_.forbid(variable, "is not a value, so an inner function cannot read it");
    }
  }
  const std::optional<Type> declared =
      !is_lambda && definition[1] ? std::optional(annotation(definition[1])) : std::nullopt;
  const Outcome outcome = calling(builder_.at, name, [&] {
    return placing_errors(inside.at, [&] { return lowering.function_body(body, declared); });
  });
  procedure.result = outcome.result;
  procedure.graph = inside.finish();

  Node node = builder_.node(NodeKind::invoke, inputs, name);
  node.callee = &builder_.unit.program().add(std::move(procedure));
  const Term result = builder_.add(std::move(node), outcome.result);
  return outcome.never_returns ? builder_.doom() : result;
}

}  // namespace keyrail::script
