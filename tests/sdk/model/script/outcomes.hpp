// Compiles and runs a source, and gives the result or the error as text.
#pragma once

#include "script/machine.hpp"
#include "source_host.hpp"

#include "support/checks.hpp"

namespace keyrail::script {

struct Script {
  explicit Script(const std::string& source);

  /// What the function returns, as `str` gives it.
  doctest::String run(const std::string& function = "f", Data arguments = {});
  /// The same for a call of a new instance of the module M.
  doctest::String call_module(const Data& arguments = {});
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
