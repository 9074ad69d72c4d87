// What the compiler knows by name: Python's built-ins, `typing`, `math`, `torch` and its operators.
#pragma once

#include "sugar.hpp"

namespace keyrail::script {

/// A built-in or a name space. With `members`, the host is asked for what is not known under it.
SugarPtr named_sugar(std::string name, std::optional<HostHandle> members = {});
/// Whether the compiler has a meaning of its own for a function or a class of that dotted name.
bool is_known_name(std::string_view name);
/// A name that any script may use without defining it. NULL if there is none.
SugarPtr predefined(Builder& builder, std::string_view name);

// The tables below are keyed by short names, in which all of a package is one level:
// "torch.is_scripting" for "torch._jit_internal.is_scripting".

// intrinsics.cpp
using Intrinsic = SugarPtr (*)(Builder& builder, const Call& call);
/// NULL if there is none.
Intrinsic find_intrinsic(std::string_view short_name);

// type_names.cpp
std::optional<Type> find_plain_type(std::string_view short_name);
bool is_generic_type(std::string_view short_name);
/// `List[int]`, for a name that is generic.
SugarPtr subscript_type(Builder& builder, std::string_view short_name, const Sugar& index);
/// The kind of `list`, `tuple` or `dict` with no subscript, as `isinstance` takes them.
std::optional<TypeKind> find_container_kind(std::string_view short_name);
SugarPtr type_sugar(Annotation annotation);

std::string short_name_of(std::string_view name);

}  // namespace keyrail::script
