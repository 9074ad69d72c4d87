#include "program.hpp"

namespace keyrail::script {

Procedure& Program::add(Procedure procedure) {
  const std::lock_guard lock(mutex_);
  return procedures_.emplace_back(std::move(procedure));
}

void Program::add_method(const ClassPtr& owner, const std::string& name,
                         const Procedure& procedure) {
  const std::lock_guard lock(mutex_);
  methods_[{owner, name}] = &procedure;
}

void Program::set_method_compiler(MethodCompiler compiler) {
  const std::lock_guard lock(mutex_);
  compile_method_ = std::move(compiler);
}

const Procedure* Program::find_method(const ClassPtr& owner, const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (const auto found = methods_.find({owner, name}); found != methods_.end()) {
    return found->second;
  }
  const Procedure* compiled = compile_method_ ? compile_method_(owner, name) : nullptr;
  if (compiled != nullptr) {
    add_method(owner, name, *compiled);
  }
  return compiled;
}

}  // namespace keyrail::script
