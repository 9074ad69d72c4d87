// Note [Complex numbers]
// Backends need no complex kernels. An operator that is given a complex tensor or dtype does one of
// three things: it runs a formula over the real and imaginary parts; or it goes on as usual,
// because it is a view or its own formula holds for complex numbers too; or it fails. It fails
// unless complex/formulas.cpp lists it, since a formula that was written for real numbers, such as
// that of the variance, could otherwise give a wrong answer.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail {
struct OperatorOptions;
}  // namespace keyrail

namespace keyrail::aten {

/// Whether it is a complex tensor or dtype, or a list with such a tensor.
bool holds_complex(const kr_value& value);

/// Whether the call has a complex argument, and its operator a formula for that.
bool needs_complex_formula(const kr_call& call, const kr_value* args);

/// Puts the choice in front of an operator's closures. A shape rule that asks
/// `needs_complex_formula` itself, to keep it off its fast path, says so with `rule_declines`.
void route_complex_calls(std::string_view name, bool rule_declines, OperatorOptions& options);

}  // namespace keyrail::aten
