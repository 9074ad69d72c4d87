#include "loader/catalog.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <system_error>
#include <tuple>

#include "loader/library.hpp"
#include "loader/search_path.hpp"
#include "registry/publish.hpp"
#include "split.hpp"
#include "thread_state.hpp"

namespace keyrail::core {

/// Something that was asked for, and how to speak of it if it cannot be had.
struct Catalog::Want {
  std::function<bool(const Plugin&)> offered_by;
  /// A broken manifest of this name is taken to have offered it.
  std::string_view name;
  /// `device "cuda"`.
  std::function<std::string()> subject;
  /// What could have been asked for instead: a line, or nothing.
  std::function<std::string()> alternatives;
};

namespace {

constexpr std::array<std::string_view, provision_keys.size()> provision_nouns = {
    "device", "kernel", "operator namespace", "mode", "tensor type", "dispatch key"};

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

// What can be told against a plugin without loading it.
std::string evident_failure(const Manifest& manifest) {
  if (manifest.abi_major != KR_ABI_MAJOR || manifest.abi_minor > KR_ABI_MINOR) {
    return join("it needs ABI ", manifest.abi_major, ".", manifest.abi_minor,
                ", and this Keyrail has ABI ", KR_ABI_MAJOR, ".", KR_ABI_MINOR);
  }
  if (access(manifest.library.c_str(), R_OK) != 0) {
    return join("its library ", manifest.library,
                " cannot be read: ", std::generic_category().message(errno));
  }
  return "";
}

void read_into(Plugin& plugin, const std::string& path) {
  plugin.manifest = read_manifest(path);
  plugin.failure = plugin.manifest.fault.empty() ? evident_failure(plugin.manifest) : "";
  plugin.state = plugin.failure.empty() ? Plugin::State::listed : Plugin::State::failed;
}

bool in_use(const Plugin& plugin) {
  return plugin.state == Plugin::State::started || plugin.state == Plugin::State::starting;
}

}  // namespace

Catalog& catalog() {
  // Never destroyed: calls and tensors may outlive main().
  static auto* const only = new Catalog();
  return *only;
}

const std::vector<Plugin*>& Catalog::plugins() {
  if (!scanned_) {
    scan();
  }
  return ranked_;
}

void Catalog::refresh() {
  if (scanned_) {
    scan();
    publish(ranked_);
  }
}

void Catalog::scan() {
  const std::vector<std::string> folders = search_folders();
  const std::vector<std::string> switched_off = split(setting("KEYRAIL_DISABLE"), ',');
  std::set<Plugin*> found;
  folders_.clear();
  for (size_t folder = 0; folder < folders.size(); ++folder) {
    const FolderListing listing = list_manifests(folders[folder]);
    folders_.push_back(folders[folder] + (listing.fault.empty() ? "" : " (" + listing.fault + ")"));
    for (const std::string& path : listing.manifests) {
      Plugin& plugin = known_[identity_of(path)];
      if (!found.insert(&plugin).second) {
        continue;
      }
      plugin.folder = folder;
      // One that failed to start is tried again only when the host asks for it by name.
      if (plugin.contribution == nullptr) {
        read_into(plugin, path);
        if (contains(switched_off, plugin.manifest.name)) {
          plugin.disabled = "it is switched off by KEYRAIL_DISABLE";
        }
      }
    }
  }
  ranked_.clear();
  for (auto& [identity, plugin] : known_) {
    if (found.contains(&plugin) || in_use(plugin)) {
      ranked_.push_back(&plugin);
    }
  }
  std::sort(ranked_.begin(), ranked_.end(), ranks_above);
  scanned_ = true;
}

const Plugin* Catalog::first_above(const Plugin& plugin,
                                   const std::function<bool(const Plugin&)>& matches) const {
  for (size_t i = 0; i < ranked_.size() && ranked_[i] != &plugin; ++i) {
    if (ranked_[i]->usable() && matches(*ranked_[i])) {
      return ranked_[i];
    }
  }
  return nullptr;
}

const Plugin* Catalog::namesake_above(const Plugin& plugin) const {
  return first_above(
      plugin, [&](const Plugin& other) { return other.manifest.name == plugin.manifest.name; });
}

Standing Catalog::standing(const Plugin& plugin) {
  if (!plugin.manifest.fault.empty()) {
    return {KR_PLUGIN_INVALID, plugin.manifest.fault};
  }
  if (!plugin.usable()) {
    return {plugin.disabled.empty() ? KR_PLUGIN_UNAVAILABLE : KR_PLUGIN_DISABLED, cause_of(plugin)};
  }
  const Plugin* winner = namesake_above(plugin);
  if (winner != nullptr) {
    return {KR_PLUGIN_SHADOWED, join("outranked by ", label_of(*winner))};
  }
  for (kr_provision what = 0; what < provision_keys.size(); ++what) {
    for (const std::string& name : plugin.manifest.provides[what]) {
      winner = first_above(plugin, [&](const Plugin& other) {
        return what != KR_PROVIDES_KERNELS && contains(other.manifest.provides[what], name) &&
               namesake_above(other) == nullptr;
      });
      if (winner == nullptr) {
        return {KR_PLUGIN_OK, ""};
      }
    }
  }
  return winner != nullptr ? Standing{KR_PLUGIN_SHADOWED, join("outranked by ", label_of(*winner))}
                           : Standing{KR_PLUGIN_OK, ""};
}

std::vector<std::string> Catalog::provided(kr_provision what) {
  std::set<std::string> names;
  for (const Plugin* plugin : plugins()) {
    if (plugin->usable() && namesake_above(*plugin) == nullptr) {
      names.insert(plugin->manifest.provides[what].begin(), plugin->manifest.provides[what].end());
    }
  }
  return {names.begin(), names.end()};
}

const Plugin& Catalog::provider(kr_provision what, std::string_view name) {
  return start_best({
      [&](const Plugin& plugin) { return contains(plugin.manifest.provides[what], name); },
      name,
      [&] { return join(provision_nouns[what], " \"", name, "\""); },
      [&] { return join("\n  available ", provision_nouns[what], "s: ", provided(what)); },
  });
}

const Plugin& Catalog::host_provider() {
  return start_best({
      [](const Plugin& plugin) { return !plugin.manifest.host_device.empty(); },
      "",
      [] { return "the host device"; },
      [] { return ""; },
  });
}

const Plugin& Catalog::start_best(const Want& want) {
  // By index, since a plugin that starts may add a folder.
  for (size_t i = 0; i < plugins().size(); ++i) {
    Plugin& plugin = *ranked_[i];
    if (!want.offered_by(plugin) || !plugin.usable() || namesake_above(plugin) != nullptr) {
      continue;
    }
    if (plugin.state == Plugin::State::starting) {
      raise(KR_ERROR_UNAVAILABLE, want.subject(), " is needed while its plugin is still starting;",
            " plugins cannot require one another in a cycle");
    }
    const bool is_new = plugin.state == Plugin::State::listed;
    if (!start(plugin)) {
      continue;
    }
    for (size_t above = 0; is_new && above < i; ++above) {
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

void Catalog::refuse(const Want& want) {
  std::string broken;
  for (const Plugin* plugin : ranked_) {
    const bool invalid = !plugin->manifest.fault.empty();
    if (!plugin->usable() &&
        (want.offered_by(*plugin) || (invalid && plugin->manifest.name == want.name))) {
      raise(KR_ERROR_UNAVAILABLE, want.subject(), " is unavailable: ", cause_of(*plugin),
            "\n  plugin: ", label_of(*plugin), want.alternatives());
    }
    if (invalid) {
      broken += join("\n  invalid manifest: ", plugin->manifest.path, ": ", plugin->manifest.fault);
    }
  }
  raise(KR_ERROR_NOT_FOUND, "no plugin provides ", want.subject(), want.alternatives(), broken,
        "\n  folders searched: ", folders_);
}

void Catalog::start_requirements(const Plugin& plugin) {
  for (const std::string& name : plugin.manifest.requirements) {
    start_best({
        [&](const Plugin& other) { return other.manifest.name == name; },
        name,
        [&] { return join("the required plugin \"", name, "\""); },
        [] { return ""; },
    });
  }
}

bool Catalog::start(Plugin& plugin) {
  if (plugin.state != Plugin::State::listed) {
    return plugin.state == Plugin::State::started;
  }
  plugin.contribution = &contributions_.emplace_back();
  plugin.state = Plugin::State::starting;
  const kr_status status = shielded([&] {
    start_requirements(plugin);
    const kr_entry entry = open_library(plugin.manifest.library);
    run_plugin(plugin.manifest.name, [&] { return entry.start(kr_get_api(), &plugin); });
    check_contribution(plugin);
  });
  if (status != KR_OK) {
    plugin.state = Plugin::State::failed;
    plugin.failure = last_error()->message;
    return false;
  }
  plugin.state = Plugin::State::started;
  publish(ranked_);
  return true;
}

void Catalog::start_kernels_for(std::string_view device) {
  for (size_t i = 0; i < plugins().size(); ++i) {
    Plugin& plugin = *ranked_[i];
    if (plugin.state == Plugin::State::listed && plugin.usable() &&
        contains(plugin.manifest.provides[KR_PROVIDES_KERNELS], device) &&
        namesake_above(plugin) == nullptr && !start(plugin)) {
      warn(join("the kernels of ", label_of(plugin), " cannot be used: ", plugin.failure).c_str());
    }
  }
}

void Catalog::load(std::string_view name) {
  for (Plugin* plugin : ranked_) {
    if (plugin->manifest.name != name) {
      continue;
    }
    if (in_use(*plugin)) {
      plugin->disabled.clear();
    } else {
      plugin->contribution = nullptr;
    }
  }
  scan();
  publish(ranked_);
  start_best({
      [&](const Plugin& plugin) { return plugin.manifest.name == name; },
      name,
      [&] { return join("the plugin \"", name, "\""); },
      [] { return ""; },
  });
}

void Catalog::unload(std::string_view name) {
  const auto is_it = [&](const Plugin* plugin) {
    return plugin->manifest.name == name && plugin->active();
  };
  const auto found = std::find_if(plugins().begin(), plugins().end(), is_it);
  if (found == ranked_.end()) {
    raise(KR_ERROR_NOT_FOUND, "no plugin named \"", name, "\" is loaded");
  }
  (*found)->disabled = "the host unloaded it";
  publish(ranked_);
}

}  // namespace keyrail::core
