// From a script's values to a host's. See Note [Trees].
#pragma once

#include "script/datum.hpp"

#include <keyrail/value_tree.hpp>

namespace keyrail::model {

/// The most values in one result or attribute. What is shared counts each time it appears.
inline constexpr size_t max_tree_size = 5'000'000;

ValueTree to_tree(const script::Datum& datum);

/// What one slot holds. An empty list is of the kind `expected`, if that is a kind of list.
Value to_slot(const script::Datum& datum, kr_kind expected);

}  // namespace keyrail::model
