// Python's operator signs, as methods of objects or else as operators and built-ins.
#pragma once

#include "script/sugar/sugar.hpp"

namespace keyrail::script {

/// `-x`, `+x` and `~x`.
Term apply_unary(Builder& builder, std::string_view sign, const Term& operand);
/// Arithmetic and comparisons, `in` and `is` too.
SugarPtr apply_binary(Builder& builder, std::string_view sign, const SugarPtr& left,
                      const SugarPtr& right);
/// `left += right` for what changes in place. Nothing for what must be assigned instead.
std::optional<Term> apply_in_place(Builder& builder, std::string_view sign, const Term& left,
                                   const Term& right);

}  // namespace keyrail::script
