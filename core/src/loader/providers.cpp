// The part of the catalog that finds a plugin for what is asked for, or says why there is none.
#include "loader/catalog.hpp"
#include "split.hpp"

namespace keyrail::core {

/// Something that was asked for, and how to speak of it if it cannot be had.
struct Catalog::Want {
  std::function<bool(const Plugin&)> offered_by;
  /// A broken manifest of this name is taken to have offered it.
  std::string_view name;
  /// `device "cuda"`.
  std::function<std::string()> subject;
  /// The kind of thing that could have been asked for instead.
  std::optional<kr_provision> kind = {};
};

namespace {

constexpr std::array<std::string_view, provision_keys.size()> provision_nouns = {
    "device", "kernel", "operator namespace", "mode", "tensor type", "dispatch key"};

[[noreturn]] void refuse_cycle(std::span<const Plugin* const> starting, const Plugin& plugin) {
  std::string cycle;
  for (auto link = std::ranges::find(starting, &plugin); link != starting.end(); ++link) {
    cycle += join((*link)->manifest.name, " -> ");
  }
  raise(KR_ERROR_UNAVAILABLE, "plugins cannot require one another in a cycle: ", cycle,
        plugin.manifest.name);
}

}  // namespace

const Plugin& Catalog::provider(kr_provision what, std::string_view name) {
  return start_best({
      [&](const Plugin& plugin) { return contains(plugin.manifest.provides[what], name); },
      name,
      [&] { return join(provision_nouns[what], " \"", name, "\""); },
      what,
  });
}

const Plugin& Catalog::host_provider() {
  return start_best({
      [](const Plugin& plugin) { return !plugin.manifest.host_device.empty(); },
      "",
      [] { return "the host device"; },
  });
}

const Plugin& Catalog::start_named(std::string_view name, bool is_requirement) {
  return start_best({
      [&](const Plugin& plugin) { return plugin.manifest.name == name; },
      name,
      [&] { return join("the ", is_requirement ? "required " : "", "plugin \"", name, "\""); },
  });
}

const Plugin& Catalog::start_best(const Want& want) {
  bool has_tried = false;
  // By index, since a plugin that starts may add a folder.
  for (size_t i = 0; i < plugins().size(); ++i) {
    Plugin& plugin = *ranked_[i];
    if (!want.offered_by(plugin) || !is_candidate(ranked_, plugin)) {
      continue;
    }
    if (plugin.state == Plugin::State::starting) {
      refuse_cycle(starting_, plugin);
    }
    has_tried |= plugin.state == Plugin::State::listed;
    if (!start(plugin)) {
      continue;
    }
    for (size_t above = 0; has_tried && above < i; ++above) {
      const Plugin& passed = *ranked_[above];
      if (want.offered_by(passed) && passed.disabled.empty() && !passed.usable()) {
        warn(join(want.subject(), " comes from ", label_of(plugin), ", since ", label_of(passed),
                  " cannot be used: ", cause_of(passed))
                 .c_str());
      }
    }
    return plugin;
  }
  refuse(want);
}

// Only what has started is called available. No library is loaded to find out, since any may hang,
// but the host's, which every program needs.
std::string Catalog::alternatives(kr_provision what) {
  if (what == KR_PROVIDES_DEVICES) {
    shielded([&] { host_provider(); });
  }
  std::vector<std::string> started;
  std::vector<std::string> untried;
  for (const std::string& name : provided(what)) {
    (best_provider(ranked_, what, name)->active() ? started : untried).push_back(name);
  }
  if (started.empty()) {
    return join("installed ", provision_nouns[what], "s: ", untried, ". ");
  }
  return join("available ", provision_nouns[what], "s: ", started,
              untried.empty() ? "" : join("; not tried: ", untried), ". ");
}

void Catalog::refuse(const Want& want) {
  // While a plugin starts, this becomes its cause, inside an error that has its own advice.
  const std::string advice = starting_.empty()
                                 ? join("\n  ", want.kind ? alternatives(*want.kind) : "",
                                        "Run `keyrail doctor` for details.")
                                 : "";
  std::string broken;
  for (const Plugin* plugin : ranked_) {
    const bool invalid = !plugin->manifest.fault.empty();
    if (!plugin->usable() &&
        (want.offered_by(*plugin) || (invalid && plugin->manifest.name == want.name))) {
      raise(KR_ERROR_UNAVAILABLE, want.subject(), " is unavailable: ", cause_of(*plugin),
            starting_.empty() ? join("\n  plugin: ", label_of(*plugin)) : "", advice);
    }
    if (invalid) {
      broken += join("\n  invalid manifest: ", plugin->manifest.path, ": ", plugin->manifest.fault);
    }
  }
  raise(KR_ERROR_NOT_FOUND, "no plugin provides ", want.subject(),
        starting_.empty() ? join(broken, "\n  folders searched: ", folders_) : "", advice);
}

}  // namespace keyrail::core
