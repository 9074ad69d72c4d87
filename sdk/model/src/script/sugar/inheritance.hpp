// `super()`. A base's method is compiled for the derived class, like any that it inherits.
#pragma once

#include "sugar.hpp"

namespace keyrail::script {

/// What the name `super` means in a method of `receiver`.
SugarPtr super_sugar(const Term& receiver);

}  // namespace keyrail::script
