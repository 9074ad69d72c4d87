// Reads the kinds of option that many modes have.
#pragma once

#include <keyrail/mode.hpp>

#include <optional>
#include <vector>

namespace keyrail {

/// Empty if it was not given and has no default.
std::string option(const ModeOptions& options, std::string_view name);
/// Fails unless it is absent, or a finite number that is not negative.
std::optional<double> amount_option(const ModeOptions& options, std::string_view name);
/// The option `level`, whose choices are "function" and "dispatch".
Level level_option(const ModeOptions& options);

/// Parts of operator names, as in "conv|max*pool".
class OperatorPatterns {
 public:
  explicit OperatorPatterns(std::string_view patterns);

  bool empty() const { return patterns_.empty(); }
  bool match(Operator op) const;

 private:
  std::vector<std::string> patterns_;
};

}  // namespace keyrail
