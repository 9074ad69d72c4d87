#pragma once

#include "graph/function.hpp"

namespace keyrail::model {

/// Checks a call's inputs against a function, which it borrows.
class InputChecks {
 public:
  explicit InputChecks(const Function& function);

  /// Fails with the argument's name, what was expected and what was given. Fixed inputs may be None
  /// or, at the end, missing.
  void check(std::span<const kr_value> inputs) const;

 private:
  /// A size, or an int input, that may differ from call to call.
  struct Dynamic {
    Guard::Source source;
    const Expression* formula;
    std::optional<Linear> form;
    const Range* range;
  };
  using Symbols = std::vector<std::optional<Scalar>>;

  const Variable& parameter(size_t index) const;
  void check_count(size_t count) const;
  void check_type(size_t index, const kr_value& input) const;
  void bind(const Dynamic& dynamic, std::span<const kr_value> inputs, Symbols& symbols) const;
  void check_guard(const Guard& guard, std::span<const kr_value> inputs, Symbols& symbols) const;
  Scalar read(const Guard::Source& source, std::span<const kr_value> inputs) const;
  std::string label(const Guard::Source& source) const;
  [[noreturn]] void refuse(ErrorKind kind, size_t index, const kr_value& input,
                           const std::string& reason = {}) const;

  const Function& function_;
  std::vector<const Nesting*> leaves_;
  size_t least_count_ = 0;
  /// Those that can be solved for a symbol come first.
  std::vector<Dynamic> dynamics_;
};

}  // namespace keyrail::model
