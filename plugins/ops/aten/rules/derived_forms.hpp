// The decompositions that aliases and the in-place, _copy and out= forms share. Each is made from
// the qualified name of the operator that does the work.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail::aten {

kr_closure alias_form(std::string name);
kr_closure inplace_form(std::string name);
kr_closure inplace_view_form(std::string name);
kr_closure copy_form(std::string name);
kr_closure out_form(std::string name);
/// For an operator that gives a list of tensors.
kr_closure list_out_form(std::string name);

/// Answers `call` with the results of `op`, which is offered the same destinations.
Results forward(const Call& call, Operator op, List<kr_value> args);

}  // namespace keyrail::aten
