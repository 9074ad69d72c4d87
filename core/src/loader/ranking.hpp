// Which of several plugins serves what they all provide, and why.
#pragma once

#include <span>

#include "registry/plugin.hpp"

namespace keyrail::core {

/// Best first.
using Ranking = std::span<Plugin* const>;

bool ranks_above(const Plugin* left, const Plugin* right);

/// "cuda 0.1.0 (/usr/lib/keyrail/cuda.keyrail.json)".
std::string label_of(const Plugin& plugin);
/// Why it is not usable.
std::string cause_of(const Plugin& plugin);

/// Whether it is usable, and no better one that is usable has its name.
bool is_candidate(Ranking ranked, const Plugin& plugin);
/// The candidate that would be tried first, or NULL.
const Plugin* best_provider(Ranking ranked, kr_provision what, std::string_view name);

/// See kr_claim.
struct Claim {
  kr_provision what;
  std::string name;
  bool wins;
  std::string reason;
};

struct Standing {
  kr_plugin_status status;
  std::string reason;
  std::vector<Claim> claims;
};

/// That of each plugin, in the same order.
std::vector<Standing> standings_of(Ranking ranked);

}  // namespace keyrail::core
