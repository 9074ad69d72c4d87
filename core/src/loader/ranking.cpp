#include "loader/ranking.hpp"

#include <tuple>

#include "split.hpp"

namespace keyrail::core {
namespace {

const Plugin* namesake_above(Ranking ranked, const Plugin& plugin) {
  for (size_t i = 0; i < ranked.size() && ranked[i] != &plugin; ++i) {
    if (ranked[i]->usable() && ranked[i]->manifest.name == plugin.manifest.name) {
      return ranked[i];
    }
  }
  return nullptr;
}

std::string deciding_rule(const Plugin& winner, const Plugin& loser) {
  if (winner.manifest.priority != loser.manifest.priority) {
    return join("priority ", winner.manifest.priority, " beats ", loser.manifest.priority);
  }
  if (winner.folder != loser.folder) {
    return "at equal priority, the earlier folder wins";
  }
  return winner.manifest.name != loser.manifest.name
             ? "at equal priority in one folder, the earlier name wins"
             : "at equal priority in one folder, the earlier file name wins";
}

std::string defeat(const Plugin& winner, const Plugin& loser) {
  const bool duplicate = winner.manifest.name == loser.manifest.name;
  return join("outranked by ", duplicate ? "its duplicate " : "", label_of(winner), ": ",
              deciding_rule(winner, loser));
}

std::string victory(Ranking ranked, const Plugin& winner, kr_provision what,
                    std::string_view name) {
  for (const Plugin* other : ranked) {
    if (other == &winner || !contains(other->manifest.provides[what], name)) {
      continue;
    }
    if (ranks_above(other, &winner)) {
      return join("stands in for ", label_of(*other), ", which cannot be used");
    }
    if (other->usable()) {
      return join("outranks ", label_of(*other), ": ", deciding_rule(winner, *other));
    }
  }
  return "";
}

Claim claim_of(Ranking ranked, const Plugin& plugin, kr_provision what, const std::string& name) {
  if (!is_candidate(ranked, plugin)) {
    return {what, name, false,
            plugin.usable() ? defeat(*namesake_above(ranked, plugin), plugin) : ""};
  }
  // Kernels do not shut one another out: each is tried in its plugin's turn.
  if (what == KR_PROVIDES_KERNELS) {
    const Plugin* owner = best_provider(ranked, KR_PROVIDES_DEVICES, name);
    if (owner == nullptr || owner == &plugin) {
      return {what, name, true, ""};
    }
    const bool first = ranks_above(&plugin, owner);
    return {what, name, true,
            join("tried ", first ? "before" : "after", " those of ", label_of(*owner), ": ",
                 first ? deciding_rule(plugin, *owner) : deciding_rule(*owner, plugin))};
  }
  const Plugin& best = *best_provider(ranked, what, name);
  return &best == &plugin ? Claim{what, name, true, victory(ranked, plugin, what, name)}
                          : Claim{what, name, false, defeat(best, plugin)};
}

}  // namespace

bool ranks_above(const Plugin* left, const Plugin* right) {
  const auto rank = [](const Plugin* plugin) {
    return std::tuple(-int64_t{plugin->manifest.priority}, plugin->folder,
                      std::string_view(plugin->manifest.name),
                      std::string_view(plugin->manifest.path));
  };
  return rank(left) < rank(right);
}

std::string label_of(const Plugin& plugin) {
  const Manifest& manifest = plugin.manifest;
  return join(manifest.name, manifest.version.empty() ? "" : " ", manifest.version, " (",
              manifest.path, ")");
}

std::string cause_of(const Plugin& plugin) {
  if (!plugin.manifest.fault.empty()) {
    return join("its manifest is invalid: ", plugin.manifest.fault);
  }
  return plugin.disabled.empty() ? plugin.failure : plugin.disabled;
}

bool is_candidate(Ranking ranked, const Plugin& plugin) {
  return plugin.usable() && namesake_above(ranked, plugin) == nullptr;
}

const Plugin* best_provider(Ranking ranked, kr_provision what, std::string_view name) {
  for (const Plugin* plugin : ranked) {
    if (contains(plugin->manifest.provides[what], name) && is_candidate(ranked, *plugin)) {
      return plugin;
    }
  }
  return nullptr;
}

Standing standing_of(Ranking ranked, const Plugin& plugin) {
  if (!plugin.manifest.fault.empty()) {
    return {KR_PLUGIN_INVALID, plugin.manifest.fault};
  }
  if (!plugin.usable()) {
    return {plugin.disabled.empty() ? KR_PLUGIN_UNAVAILABLE : KR_PLUGIN_DISABLED, cause_of(plugin)};
  }
  if (const Plugin* namesake = namesake_above(ranked, plugin)) {
    return {KR_PLUGIN_SHADOWED, defeat(*namesake, plugin)};
  }
  const std::vector<Claim> claims = claims_of(ranked, plugin);
  if (claims.empty() || std::ranges::any_of(claims, &Claim::wins)) {
    return {KR_PLUGIN_OK, ""};
  }
  return {KR_PLUGIN_SHADOWED, claims.front().reason};
}

std::vector<Claim> claims_of(Ranking ranked, const Plugin& plugin) {
  std::vector<Claim> claims;
  for (kr_provision what = 0; what < provision_keys.size(); ++what) {
    for (const std::string& name : plugin.manifest.provides[what]) {
      claims.push_back(claim_of(ranked, plugin, what, name));
    }
  }
  return claims;
}

}  // namespace keyrail::core
