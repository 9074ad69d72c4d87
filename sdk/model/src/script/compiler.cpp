#include "compiler.hpp"

#include "lowering/calls.hpp"
#include "lowering/unit.hpp"

namespace keyrail::script {
namespace {

const Procedure* compile_method(Unit& unit, const ClassPtr& owner, const std::string& name) {
  const std::vector<Callable*> overloads = unit.method(owner, name);
  if (overloads.empty()) {
    return nullptr;
  }
  unit.compile(*overloads[0]);
  return overloads[0]->procedure;
}

}  // namespace

Compiler::Compiler(std::shared_ptr<Host> host) : program_(std::make_shared<Program>()) {
  auto unit = std::make_shared<Unit>(std::move(host), *program_);
  unit_ = unit.get();
  program_->set_method_compiler([unit](const ClassPtr& owner, const std::string& name) {
    return compile_method(*unit, owner, name);
  });
}

Type Compiler::type(const HostObject& annotation) {
  const std::lock_guard lock(program_->mutex());
  return unit_->annotation(annotation, 0).type;
}

Type Compiler::type(std::string_view annotation, HostHandle scope) {
  const std::lock_guard lock(program_->mutex());
  return unit_->annotation(annotation, scope).type;
}

void Compiler::require_subtype(const Type& actual, const Type& wanted, std::string_view what) {
  const std::lock_guard lock(program_->mutex());
  if (!unit_->is_subtype(actual, wanted)) {
    fail(ErrorKind::type, printable(what), " must be of type ", wanted, ", not ", actual,
         unit_->explain_misfit(actual, wanted));
  }
}

Datum Compiler::constant(const HostObject& object) {
  const std::lock_guard lock(program_->mutex());
  return unit_->constant(object).datum;
}

const Procedure& Compiler::function(const HostObject& function) {
  const std::lock_guard lock(program_->mutex());
  if (function.kind != HostKind::function) {
    fail(ErrorKind::type, printable(function.name), " is not a function with Python source");
  }
  Callable& callable = *unit_->declare(function)[0];
  unit_->compile(callable);
  return *callable.procedure;
}

const Procedure* Compiler::method(const ClassPtr& owner, const std::string& name) {
  const std::lock_guard lock(program_->mutex());
  return compile_method(*unit_, owner, name);
}

const Procedure* Compiler::call(const ClassPtr& module, const std::string& forward) {
  const std::lock_guard lock(program_->mutex());
  const Procedure* plain = compile_method(*unit_, module, forward);
  const ClassInfo* info = unit_->find_info(module);
  if (plain == nullptr || (info->described.pre_hooks.empty() && info->described.hooks.empty())) {
    return plain;
  }
  const Callable& callable = *unit_->method(module, forward)[0];
  if (!callable.owner || callable.source->is_class_method) {
    fail_at(callable.definition->range,
            "a module with hooks needs a forward that takes its object");
  }
  Builder builder(*unit_, callable.source->scope);
  builder.at = callable.definition->range;
  Actuals actuals;
  for (const Parameter& parameter : plain->parameters) {
    const Term term = builder.variable(parameter.type, parameter.name);
    builder.current().block.parameters.push_back(term.id);
    actuals.push_back({term, parameter.is_keyword_only ? std::string_view(parameter.name) : ""});
  }
  const Term result =
      call_module(builder, actuals[0].term, {actuals.begin() + 1, actuals.end()}, forward);
  builder.exit(NodeKind::finish, {result});
  return &program_->add({.name = text(last_name(module->name), ".__call__"),
                         .parameters = plain->parameters,
                         .result = result.type,
                         .graph = builder.finish()});
}

void Compiler::compile_interface_methods() {
  const std::lock_guard lock(program_->mutex());
  unit_->compile_interface_methods();
}

}  // namespace keyrail::script
