#include "loader/ranking.hpp"

#include <tuple>

#include "split.hpp"

namespace keyrail::core {
namespace {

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

std::string victory(Ranking rivals, const Plugin& winner) {
  for (const Plugin* other : rivals) {
    if (ranks_above(other, &winner)) {
      return join("stands in for ", label_of(*other), ", which cannot be used");
    }
    if (other != &winner && other->usable()) {
      return join("outranks ", label_of(*other), ": ", deciding_rule(winner, *other));
    }
  }
  return "";
}

// Indexed, so that judging every plugin takes no longer than reading them.
class Contest {
 public:
  explicit Contest(Ranking ranked) {
    for (Plugin* plugin : ranked) {
      if (plugin->usable()) {
        candidates_.emplace(plugin->manifest.name, plugin);
      }
      for (kr_provision what = 0; what < provision_keys.size(); ++what) {
        for (const std::string& name : plugin->manifest.provides[what]) {
          rivals_[{what, name}].push_back(plugin);
        }
      }
    }
  }

  Standing standing_of(const Plugin& plugin) {
    std::vector<Claim> claims;
    for (kr_provision what = 0; what < provision_keys.size(); ++what) {
      for (const std::string& name : plugin.manifest.provides[what]) {
        claims.push_back(claim_of(plugin, what, name));
      }
    }
    if (!plugin.manifest.fault.empty()) {
      return {KR_PLUGIN_INVALID, plugin.manifest.fault, claims};
    }
    if (!plugin.usable()) {
      return {plugin.disabled.empty() ? KR_PLUGIN_UNAVAILABLE : KR_PLUGIN_DISABLED,
              cause_of(plugin), claims};
    }
    if (const Plugin& namesake = *candidates_.at(plugin.manifest.name); &namesake != &plugin) {
      return {KR_PLUGIN_SHADOWED, defeat(namesake, plugin), claims};
    }
    if (claims.empty() || std::ranges::any_of(claims, &Claim::wins)) {
      return {KR_PLUGIN_OK, "", claims};
    }
    return {KR_PLUGIN_SHADOWED, claims.front().reason, claims};
  }

 private:
  const Plugin* winner_of(kr_provision what, std::string_view name) {
    for (const Plugin* plugin : rivals_[{what, name}]) {
      if (plugin->usable() && candidates_.at(plugin->manifest.name) == plugin) {
        return plugin;
      }
    }
    return nullptr;
  }

  Claim claim_of(const Plugin& plugin, kr_provision what, const std::string& name) {
    if (!plugin.usable()) {
      return {what, name, false, ""};
    }
    if (const Plugin& namesake = *candidates_.at(plugin.manifest.name); &namesake != &plugin) {
      return {what, name, false, defeat(namesake, plugin)};
    }
    // Kernels do not shut one another out: each is tried in its plugin's turn.
    if (what == KR_PROVIDES_KERNELS) {
      const Plugin* owner = winner_of(KR_PROVIDES_DEVICES, name);
      if (owner == nullptr || owner == &plugin) {
        return {what, name, true, ""};
      }
      const bool first = ranks_above(&plugin, owner);
      return {what, name, true,
              join("tried ", first ? "before" : "after", " those of ", label_of(*owner), ": ",
                   first ? deciding_rule(plugin, *owner) : deciding_rule(*owner, plugin))};
    }
    const Plugin& best = *winner_of(what, name);
    return &best == &plugin ? Claim{what, name, true, victory(rivals_[{what, name}], plugin)}
                            : Claim{what, name, false, defeat(best, plugin)};
  }

  /// The best usable plugin of each name.
  std::map<std::string_view, const Plugin*> candidates_;
  std::map<std::pair<kr_provision, std::string_view>, std::vector<Plugin*>> rivals_;
};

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
  const auto has_name = [&](const Plugin* other) {
    return other->usable() && other->manifest.name == plugin.manifest.name;
  };
  return plugin.usable() &&
         std::none_of(ranked.begin(), std::ranges::find(ranked, &plugin), has_name);
}

const Plugin* best_provider(Ranking ranked, kr_provision what, std::string_view name) {
  for (const Plugin* plugin : ranked) {
    if (contains(plugin->manifest.provides[what], name) && is_candidate(ranked, *plugin)) {
      return plugin;
    }
  }
  return nullptr;
}

std::vector<Standing> standings_of(Ranking ranked) {
  Contest contest(ranked);
  std::vector<Standing> standings;
  standings.reserve(ranked.size());
  for (const Plugin* plugin : ranked) {
    standings.push_back(contest.standing_of(*plugin));
  }
  return standings;
}

}  // namespace keyrail::core
