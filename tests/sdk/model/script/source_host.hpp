// A host made of one source string, so that the compiler is tested with no archive and no Python.
//
// Top-level functions, classes and `NAME = constant` are its globals. A class says what it is by
// its base. `x: T = v` in a module is an attribute with its first value, `x: Parameter` and `x:
// Buffer` are tensors, and `x = v` is a constant. Methods named `pre_hook*` and `hook*` are hooks.
#pragma once

#include "script/compiler.hpp"
#include "script/machine.hpp"

#include "support/checks.hpp"

namespace keyrail::script {

class SourceHost : public Host {
 public:
  explicit SourceHost(const std::string& source);

  std::optional<HostObject> global(HostHandle scope, std::string_view name) override;
  std::optional<HostObject> member(HostHandle owner, std::string_view name) override;
  HostFunction function(HostHandle handle) override;
  HostType type(HostHandle handle) override;
  std::vector<HostObject> replacements(HostHandle scope, std::string_view op) override;
  /// Doubles its last argument, an int.
  Callback callback(HostHandle function, const Procedure& signature) override;

  /// Further globals, and the members of every name space.
  std::map<std::string, HostObject, std::less<>> extras;
  bool is_archived = false;
  /// The functions whose source was asked for.
  std::vector<std::string> asked;

 private:
  std::optional<HostObject> find_in(const Tree& block, std::string_view name) const;

  ParsedSource source_;
};

struct Script {
  explicit Script(const std::string& source);

  /// What the function returns, as `str` gives it.
  doctest::String run(const std::string& function = "f", Data arguments = {});
  /// The same for a call of a new instance of the module M.
  doctest::String call_module(const Data& arguments = {});
  Datum instantiate(const Type& type);
  const Procedure& compile(const std::string& function = "f");

  std::shared_ptr<SourceHost> host;
  Compiler compiler;
  Machine machine;
};

/// The result or the error of the function f, or of the module M if there is no f.
doctest::String outcome_of(const std::string& source, const Data& arguments = {});
/// The same for `def f(): return EXPRESSION`.
doctest::String value_of(const std::string& expression);

/// The names of the nodes of that kind, in order, at any depth.
std::vector<std::string> names_of(const model::Block& block, model::NodeKind kind);

}  // namespace keyrail::script
