#pragma once

#include <keyrail/plugin.hpp>

namespace keyrail::names {

/// Those of the namespace `names`: rename, align_to and the like.
void add_operators(const Plugin& plugin);

}  // namespace keyrail::names
