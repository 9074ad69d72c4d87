// Turns a host's functions and classes into a Program, each when it is first asked for.
#pragma once

#include "host.hpp"

namespace keyrail::script {

class Unit;

/// Any call may throw a CompileError, after which the compiler is still sound. Each takes the
/// program's mutex. The program keeps the host alive, and compiles the methods that it lacks.
class Compiler {
 public:
  explicit Compiler(std::shared_ptr<Host> host);

  const std::shared_ptr<Program>& program() const { return program_; }

  /// The type that the object stands for. A class has all its fields, so instances can be made.
  Type type(const HostObject& annotation);
  /// The same for the text "Dict[str, int]".
  Type type(std::string_view annotation, HostHandle scope);
  /// Fails, with the method that is amiss if `wanted` is an interface. `what` has the type
  /// `actual`.
  void require_subtype(const Type& actual, const Type& wanted, std::string_view what);
  /// The value of a constant, a tuple of constants, an enum's member or an expression of those.
  Datum constant(const HostObject& object);

  /// It, and all that it calls.
  const Procedure& function(const HostObject& function);
  /// NULL if the class has no method of that name. One with overloads has a procedure for each,
  /// under the names "forward__0", "forward__1" and so on, and its own name gives the first.
  const Procedure* method(const ClassPtr& owner, const std::string& name);
  /// What calling a module runs: its pre-hooks, `forward` and its hooks. With no hooks, it is
  /// `method(module, forward)`. `forward` may name one overload.
  const Procedure* call(const ClassPtr& module, const std::string& forward = "forward");
  /// Compiles, for every module and class met so far, the methods of every interface met so far
  /// that it fits. A program that is to be saved needs this.
  void compile_interface_methods();

 private:
  std::shared_ptr<Program> program_;
  /// The program owns it.
  Unit* unit_;
};

}  // namespace keyrail::script
