// The unit's functions: their signatures, and when their bodies are lowered.
#include "calls.hpp"
#include "lowering.hpp"
#include "passing_errors.hpp"
#include "script/sugar/inheritance.hpp"
#include "unit.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

const HostObject* find_key(const std::vector<HostObject>& objects, std::string_view key) {
  const auto found = std::ranges::find(objects, key, &HostObject::key);
  return found != objects.end() ? &*found : nullptr;
}

std::optional<Annotation> annotation_of(Unit& unit, const HostFunction& function,
                                        std::string_view key, const Tree& written) {
  const HostObject* evaluated = find_key(function.annotations, key);
  // In Python, BroadcastingList2[int] evaluates to None.
  const bool broadcasts =
      written && written.range.text().find("BroadcastingList") != std::string::npos;
  if (evaluated != nullptr && !broadcasts) {
    return placing_errors(written ? written.range : function.definition->range, [&] {
      return unit.annotation(*evaluated, function.scope, written.range);
    });
  }
  return written ? std::optional(unit.annotation(written, function.scope)) : std::nullopt;
}

std::optional<TypedDatum> default_of(Unit& unit, const HostFunction& function, const Tree& tree,
                                     const std::optional<Annotation>& declared, bool is_overload) {
  if (!tree[1]) {
    return std::nullopt;
  }
  const HostObject written{
      .kind = HostKind::expression, .handle = function.scope, .tree = &tree[1]};
  const HostObject* evaluated = find_key(function.defaults, tree.text);
  try {
    return unit.constant(evaluated != nullptr ? *evaluated : written, declared, tree[1].range);
  } catch (const CompileError& error) {
    rethrow_if_passing(error);
    // Overloads repeat their body's defaults, also those that do not fit them.
    if (!is_overload) {
      throw;
    }
    return std::nullopt;
  }
}

void read_parameter(Unit& unit, const HostFunction& function, const Tree& tree,
                    Callable& callable) {
  if (!tree.is(Syntax::parameter) && !tree.is(Syntax::keyword_only)) {
    fail_at(tree.range, "a compiled function cannot take a variable number of arguments");
  }
  std::optional<Annotation> declared = annotation_of(unit, function, tree.text, tree[0]);
  std::optional<Datum> default_value;
  if (auto given = default_of(unit, function, tree, declared, &function != callable.source)) {
    default_value = std::move(given->datum);
    if (!declared) {
      declared = {given->type.is(TypeKind::none) ? Type::optional(TypeKind::tensor) : given->type};
    }
  }
  const Annotation annotation = declared.value_or(Annotation{TypeKind::tensor});
  const bool is_keyword_only = tree.is(Syntax::keyword_only);
  callable.formals.each.push_back({tree.text,
                                   annotation.type,
                                   default_value.has_value(),
                                   is_keyword_only,
                                   {.broadcast = annotation.broadcast}});
  callable.procedure->parameters.push_back(
      {std::string(tree.text), annotation.type, std::move(default_value), is_keyword_only});
}

void lower_callback(Builder& builder, const Callable& callable, const Terms& parameters) {
  const Procedure& procedure = *callable.procedure;
  Node node = builder.node(NodeKind::callback, parameters, procedure.name);
  node.callback =
      std::make_shared<const Callback>(builder.unit.host().callback(callable.handle, procedure));
  builder.exit(NodeKind::finish, {builder.add(std::move(node), procedure.result)});
}

void lower_body(Builder& builder, Callable& callable, const Terms& parameters) {
  const HostFunction& source = *callable.source;
  Procedure& procedure = *callable.procedure;
  Lowering lowering(builder);
  if (callable.owner && !source.is_class_method && !source.is_archived) {
    lowering.bind("super", super_sugar(parameters[0]));
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    lowering.bind(callable.formals.each[i].name, sugar_of(parameters[i]));
  }
  if (ClassInfo* info = builder.unit.find_info(callable.owner)) {
    if (source.is_class_method) {
      lowering.bind((*callable.definition)[0][0].text,
                    class_sugar(info->handle, info->described.name));
    }
    const bool is_constructor = source.definition->text == "__init__" && info->is_open;
    builder.constructing = is_constructor ? info->definition.get() : nullptr;
  }
  const Outcome outcome = lowering.function_body(
      (*source.definition)[2],
      callable.has_result_type ? std::optional(procedure.result) : std::nullopt);
  procedure.result = outcome.result;
  callable.never_returns = outcome.never_returns;
}

void lower(Unit& unit, Callable& callable) {
  const HostFunction& source = *callable.source;
  Builder builder(unit, source.scope, source.is_archived);
  builder.at = source.definition->range;
  const Unit::Level level(unit, builder.at, levels_per_call);
  Terms parameters;
  for (const Formal& formal : callable.formals.each) {
    parameters.push_back(builder.variable(formal.type, formal.name));
    builder.current().block.parameters.push_back(parameters.back().id);
  }
  placing_errors(builder.at, [&] {
    if (source.mark == FunctionMark::ignored) {
      lower_callback(builder, callable, parameters);
    } else if (source.mark == FunctionMark::unused) {
      refuse_unused(builder, callable.procedure->name);
    } else {
      lower_body(builder, callable, parameters);
    }
  });
  callable.procedure->graph = builder.finish();
}

}  // namespace

Unit::Level::Level(Unit& unit, const Range& where, size_t count) : unit_(unit), count_(count) {
  if (unit.depth_ + count > max_compile_depth) {
    fail_at(where, "expressions, blocks, calls and classes nest more than ", max_compile_depth,
            " levels deep");
  }
  unit.depth_ += count;
}

Unit::Level::~Level() {
  unit_.depth_ -= count_;
  if (unit_.depth_ == 0) {
    unit_.steps_ = 0;
  }
}

void Unit::take_step(const Range& where, size_t bytes) {
  steps_ += depth_ > 0 ? 1 + bytes / 64 : 0;
  if (steps_ > max_compile_steps) {
    fail_at(where, "compiling takes more than ", max_compile_steps,
            " steps, with every call followed and every loop over modules or a tuple unrolled");
  }
}

Unit::Unit(std::shared_ptr<Host> host, Program& program)
    : host_(std::move(host)),
      program_(program),
      conformance_([this](const ClassPtr& candidate, const ClassPtr& interface) {
        return misfit(candidate, interface).empty();
      }) {}

const HostFunction& Unit::source_of(HostHandle function) {
  if (const auto found = sources_.find(function); found != sources_.end()) {
    return found->second;
  }
  return sources_.emplace(function, host_->function(function)).first->second;
}

const std::vector<Callable*>& Unit::declare(const HostObject& function, const ClassPtr& owner) {
  const HostFunction& source = source_of(function.handle);
  const std::pair key(function.handle, source.is_static ? nullptr : owner);
  if (const auto found = declared_.find(key); found != declared_.end()) {
    return found->second;
  }
  const Level level(*this, source.definition->range, levels_per_call);
  std::vector<Callable*> overloads;
  for (size_t i = 0; i < std::max<size_t>(source.overloads.size(), 1); ++i) {
    const HostFunction& declaration =
        source.overloads.empty() ? source : source_of(source.overloads[i].handle);
    Callable callable = read_signature(function, declaration, key.second);
    overloads.push_back(&callables_.emplace_back(std::move(callable)));
  }
  // A class in the signature may have declared it meanwhile, and then that one counts.
  return declared_.emplace(key, std::move(overloads)).first->second;
}

Callable Unit::read_signature(const HostObject& function, const HostFunction& declaration,
                              const ClassPtr& owner) {
  const HostFunction& source = source_of(function.handle);
  const Tree& definition = *declaration.definition;
  const std::string name = owner ? text(printable(last_name(owner->name)), ".", definition.text)
                                 : std::string(definition.text);
  Callable callable{&source, &definition, function.handle, owner, &program_.add({.name = name})};
  std::span<const Tree> parameters = definition[0].children;
  if (owner) {
    if (parameters.empty() || !parameters[0].is(Syntax::parameter)) {
      fail_at(definition.range, "a method needs a first parameter for its object");
    }
    if (!source.is_class_method) {
      callable.formals.each.push_back({parameters[0].text, Type::of(owner)});
      callable.procedure->parameters.push_back({std::string(parameters[0].text), Type::of(owner)});
    }
    parameters = parameters.subspan(1);
  }
  for (const Tree& parameter : parameters) {
    if (std::ranges::count(callable.formals.each, parameter.text, &Formal::name) > 0) {
      fail_at(parameter.range, "two parameters are named '", parameter.text, "'");
    }
    read_parameter(*this, declaration, parameter, callable);
  }
  const std::optional<Annotation> result =
      annotation_of(*this, declaration, "return", definition[1]);
  const bool has_no_body =
      source.mark != FunctionMark::none || (owner && owner->kind == Class::Kind::interface);
  callable.has_result_type = result || has_no_body;
  if (callable.has_result_type) {
    callable.procedure->result = result ? result->type : TypeKind::tensor;
  }
  return callable;
}

void Unit::compile(Callable& callable) {
  if (callable.state != Callable::State::declared) {
    return;
  }
  const size_t finished_before = compiled_.size();
  callable.state = Callable::State::compiling;
  try {
    lower(*this, callable);
  } catch (...) {
    callable.state = Callable::State::declared;
    // Those that were finished meanwhile may call it.
    while (callable.calls_itself && compiled_.size() > finished_before) {
      compiled_.back()->state = Callable::State::declared;
      compiled_.pop_back();
    }
    throw;
  }
  callable.state = Callable::State::compiled;
  compiled_.push_back(&callable);
}

}  // namespace keyrail::script
