// A host made of one source string, so that the compiler is tested with no archive and no Python.
//
// Top-level functions, classes and `NAME = constant` are its globals. A class says what it is by
// its base. `x: T = v` in a module is an attribute with its first value, `x: Parameter` and `x:
// Buffer` are tensors, and `x = v` is a constant. Methods named `pre_hook*` and `hook*` are hooks.
#pragma once

#include "script/compiler.hpp"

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

/// A module of that type. A parameter or a buffer holds its slot's number, counted from 1.
Datum instantiate(const Type& type, SourceHost& host, Compiler& compiler);

}  // namespace keyrail::script
