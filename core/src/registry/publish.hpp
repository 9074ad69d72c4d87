#pragma once

#include <span>

#include "registry/plugin.hpp"

namespace keyrail::core {

/// Rebuilds the tables that calls read, from the plugins, best first. See Note [No lock on a call].
void publish(std::span<Plugin* const> ranked);

uint64_t generation() noexcept;

}  // namespace keyrail::core
