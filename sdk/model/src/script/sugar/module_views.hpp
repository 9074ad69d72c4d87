// The members of module containers, and the views that every module has.
#pragma once

#include "sugar.hpp"

namespace keyrail::script {

/// A module list, a module dict, a parameter list or a parameter dict, as the container that it is.
/// NULL for any other object.
SugarPtr container_sugar(Builder& builder, const Term& module);

/// The method `children`, `named_parameters`, `items` and so on. NULL if `name` is none of them.
SugarPtr view_sugar(Builder& builder, const Term& module, std::string_view name);

}  // namespace keyrail::script
