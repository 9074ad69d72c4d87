// Which modes a mode was entered over: see Note [Ancestors].
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dispatch/modes.hpp"

namespace keyrail::core {

/// The modes that this thread has entered at a level, last first.
std::vector<SharedMode> entered_modes(kr_level level);

void record_ancestors(kr_mode& mode, std::vector<SharedMode> ancestors);
/// Nothing for a mode that was never entered.
std::optional<std::vector<SharedMode>> ancestors_of(const kr_mode& mode);

kr_mode* find_outermost_mode(std::span<kr_mode* const> modes);
bool all_same_mode_scope(std::span<kr_mode* const> modes, const kr_mode* current);

}  // namespace keyrail::core
