// A device whose memory is the host's, and whose work runs only when it is waited for.
#pragma once

#include <keyrail/plugin.hpp>

#include <cstdlib>
#include <functional>

namespace kr = keyrail;

inline bool has_flaw(std::string_view name) {
  const char* const chosen = std::getenv("KEYRAIL_TEST_FLAW");
  return chosen != nullptr && name == chosen;
}

void enqueue(kr_stream stream, std::function<void()> task);
void add_kernels(const kr::Plugin& plugin);
