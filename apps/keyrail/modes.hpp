// The modes of `--mode`.
#pragma once

#include <keyrail/mode_stack.hpp>

namespace keyrail::cli {

std::vector<ModeRef> create_modes(const std::vector<std::string>& specs);

/// Enters them around `body`, in the order given.
void run_under(std::span<const ModeRef> modes, const std::function<void()>& body);

}  // namespace keyrail::cli
