// Formulas over symbols, such as the size `2 * s0 + 1`.
#pragma once

#include "arithmetic.hpp"

#include <optional>
#include <tuple>
#include <vector>

namespace keyrail::model {

struct Expression {
  enum class Kind { unknown, number, symbol, operation };

  static Expression of(Scalar number) { return {.kind = Kind::number, .number = number}; }
  static Expression of_symbol(size_t index) { return {.kind = Kind::symbol, .symbol = index}; }

  /// Its value, if it is a plain int.
  std::optional<int64_t> fixed() const {
    return kind == Kind::number && number.is_int() ? std::optional(number.to<int64_t>())
                                                   : std::nullopt;
  }

  Kind kind = Kind::unknown;
  Scalar number = {};
  /// An index into its owner's list of symbols.
  size_t symbol = 0;
  const Arithmetic* operation = nullptr;
  std::vector<Expression> operands = {};
};

/// A value for each symbol, where it is known.
using SymbolValues = std::span<const std::optional<Scalar>>;

/// Nothing if some part is unknown. Fails where Python would.
std::optional<Scalar> evaluate(const Expression& expression, SymbolValues values);

/// `scale * symbol + offset`, with a scale above 0.
struct Linear {
  size_t symbol;
  int64_t scale;
  int64_t offset;

  friend bool operator==(const Linear&, const Linear&) = default;
  friend bool operator<(const Linear& a, const Linear& b) {
    return std::tie(a.symbol, a.scale, a.offset) < std::tie(b.symbol, b.scale, b.offset);
  }
};

std::optional<Linear> as_linear(const Expression& expression);

/// As Python would write it, with "?" for what is unknown.
std::string to_text(const Expression& expression, std::span<const std::string> symbols);

}  // namespace keyrail::model
