// The built-ins and the registered operators of one name, with their parameters as script types.
#pragma once

#include "matching.hpp"
#include "script/builtins.hpp"

namespace keyrail::script {

/// It has a signature or an operator.
struct Overload {
  Formals formals;
  const Signature* signature = nullptr;
  const kr_operator* op = nullptr;
  /// Of an operator. It is a tuple if there are several, and a named one if they have names.
  Type result = {};
};

class Overloads {
 public:
  const std::vector<Overload>& builtins(std::string_view name);
  /// "aten::add" gives all, and "aten::add.Tensor" or "aten::sum.default" one. Loads their plugin.
  const std::vector<Overload>& operators(std::string_view name);
  /// Why there is no operator of that name.
  std::string explain_absence(std::string_view name);

 private:
  struct NameSpace {
    std::vector<const kr_operator*> operators;
    /// Why it could not be loaded.
    std::string problem;
  };

  const NameSpace& name_space_of(std::string_view name);

  std::map<std::string, std::vector<Overload>, std::less<>> builtins_;
  std::map<std::string, std::vector<Overload>, std::less<>> operators_;
  std::map<std::string, NameSpace, std::less<>> name_spaces_;
};

}  // namespace keyrail::script
