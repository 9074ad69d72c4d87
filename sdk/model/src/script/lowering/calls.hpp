// Chooses among overloads and adds the call: to an operator, a built-in, a function or a module.
#pragma once

#include "matching.hpp"

namespace keyrail::script {

struct Callable;

Actuals by_position(const Terms& terms);

// operator_calls.cpp

/// A built-in or a registered operator, such as "aten::add". A built-in on constants is folded. One
/// that does not exist becomes an obstacle: see Note [Unreachable code].
Term call_operator(Builder& builder, std::string_view name, const Actuals& actuals);
/// The same for calls that the compiler makes of its own accord.
Term apply(Builder& builder, std::string_view name, const Terms& arguments);
bool has_operator(Builder& builder, std::string_view name);

// function_calls.cpp

/// Compiles it if need be. A method's receiver is among the arguments.
Term call_function(Builder& builder, const HostObject& function, const ClassPtr& owner,
                   const Actuals& actuals);
/// Gives nothing, and adds nothing, unless the arguments fit.
std::optional<Term> call_if_fitting(Builder& builder, const HostObject& function,
                                    const Actuals& actuals);
/// Gives nothing unless `receiver` is an object or an interface that has the method.
std::optional<Term> call_if_defined(Builder& builder, const Term& receiver, std::string_view method,
                                    Actuals actuals);
/// Its pre-hooks, `forward` and its hooks.
Term call_module(Builder& builder, const Term& module, Actuals actuals,
                 std::string_view forward = "forward");
/// A term for each parameter, from the arguments or its default. Fails if they do not fit.
Terms complete_arguments(Builder& builder, std::string_view callee, const Formals& formals,
                         std::span<const Parameter> parameters, const Actuals& actuals);
/// Adds the `raise` that stands for a function marked as unused.
void refuse_unused(Builder& builder, std::string_view name);

}  // namespace keyrail::script
