#include "loader/catalog.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "loader/library.hpp"
#include "loader/search_path.hpp"
#include "registry/publish.hpp"
#include "split.hpp"
#include "thread_state.hpp"

namespace keyrail::core {
namespace {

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

// Modes are kept from a plugin's own calls. It holds the registry's lock, so it must not wait for a
// mode's turn: the thread that has the turn may be waiting for that lock.
kr_status start_unseen(const kr_entry& entry, Plugin& plugin) noexcept {
  const kr_key_set outer = this_thread.excluded;
  this_thread.excluded |= KR_KEY_FUNCTION_MODE | KR_KEY_DISPATCH_MODE;
  const kr_status status = shielded([&] { return entry.start(kr_get_api(), &plugin); });
  this_thread.excluded = outer;
  return status;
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
    publish_all();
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
      Plugin*& plugin = known_[identity_of(path)];
      plugin = plugin != nullptr ? plugin : &all_.emplace_back();
      if (!found.insert(plugin).second) {
        continue;
      }
      plugin->folder = folder;
      // One that failed to start is tried again only when the host asks for it by name.
      if (plugin->contribution == nullptr) {
        read_into(*plugin, path);
        if (contains(switched_off, plugin->manifest.name)) {
          plugin->disabled = "it is switched off by KEYRAIL_DISABLE";
        }
      }
    }
  }
  ranked_.clear();
  for (const auto& [identity, plugin] : known_) {
    if (found.contains(plugin) || in_use(*plugin)) {
      ranked_.push_back(plugin);
    }
  }
  std::sort(ranked_.begin(), ranked_.end(), ranks_above);
  scanned_ = true;
}

void Catalog::publish_all() {
  std::set<std::string_view> serving;
  for (Plugin* plugin : ranked_) {
    plugin->superseded = serving.contains(plugin->manifest.name);
    if (plugin->active()) {
      serving.insert(plugin->manifest.name);
    }
  }
  std::vector<Plugin*> all = ranked_;
  for (Plugin* old : retired_) {
    const auto is_below = [&](const Plugin* other) { return ranks_above(old, other); };
    all.insert(std::find_if(all.begin(), all.end(), is_below), old);
  }
  publish(all);
}

std::vector<std::string> Catalog::provided(kr_provision what) {
  std::set<std::string> names;
  for (const Plugin* plugin : plugins()) {
    if (!plugin->manifest.provides[what].empty() && is_candidate(ranked_, *plugin)) {
      names.insert(plugin->manifest.provides[what].begin(), plugin->manifest.provides[what].end());
    }
  }
  return {names.begin(), names.end()};
}

void Catalog::run_start(Plugin& plugin) {
  plugin.contribution = &contributions_.emplace_back();
  plugin.state = Plugin::State::starting;
  starting_.push_back(&plugin);
  const kr_status status = shielded([&] {
    for (const std::string& name : plugin.manifest.requirements) {
      start_named(name, /*is_requirement=*/true);
    }
    const Library& library = plugin.contribution->library = open_library(plugin.manifest.library);
    run_plugin(plugin.manifest.name, [&] { return start_unseen(library.entry, plugin); });
    check_contribution(plugin);
  });
  starting_.pop_back();
  plugin.state = status == KR_OK ? Plugin::State::started : Plugin::State::failed;
  plugin.failure = status == KR_OK ? "" : last_error()->message;
}

bool Catalog::start(Plugin& plugin) {
  if (plugin.state == Plugin::State::listed) {
    run_start(plugin);
    publish_all();
  }
  return plugin.state == Plugin::State::started;
}

void Catalog::start_kernels_for(std::string_view device) {
  for (size_t i = 0; i < plugins().size(); ++i) {
    Plugin& plugin = *ranked_[i];
    if (!contains(plugin.manifest.provides[KR_PROVIDES_KERNELS], device)) {
      continue;
    }
    if (is_candidate(ranked_, plugin)) {
      start(plugin);
    }
    if (!plugin.usable() && plugin.disabled.empty() && !std::exchange(plugin.was_missed, true)) {
      warn(
          join("the kernels of ", label_of(plugin), " cannot be used: ", cause_of(plugin)).c_str());
    }
  }
}

// The old build stays in service until the new one has started.
void Catalog::replace_if_rebuilt(Plugin& plugin) {
  const std::string& path = plugin.manifest.path;
  if (access(path.c_str(), F_OK) != 0) {
    return;
  }
  Plugin read;
  read_into(read, path);
  if (read.manifest.fault.empty() &&
      (read.manifest.name != plugin.manifest.name ||
       build_at(read.manifest.library) == plugin.contribution->library.build)) {
    return;
  }
  Plugin& fresh = all_.emplace_back(std::move(read));
  fresh.folder = plugin.folder;
  if (fresh.usable()) {
    run_start(fresh);
  }
  if (!fresh.usable()) {
    raise(KR_ERROR_UNAVAILABLE, "the new build of the plugin \"", plugin.manifest.name,
          "\" cannot be used: ", cause_of(fresh), "\n  left as it was: ", label_of(plugin));
  }
  plugin.disabled = "a new build has replaced it";
  retired_.push_back(&plugin);
  for (auto& [identity, known] : known_) {
    known = known == &plugin ? &fresh : known;
  }
  scan();
}

void Catalog::load(std::string_view name) {
  for (Plugin* plugin : std::vector(ranked_)) {
    if (plugin->manifest.name != name) {
      continue;
    }
    if (!in_use(*plugin)) {
      plugin->contribution = nullptr;
    } else if (plugin->state == Plugin::State::started && !plugin->superseded) {
      replace_if_rebuilt(*plugin);
    }
  }
  scan();
  for (Plugin* plugin : ranked_) {
    if (plugin->manifest.name == name && in_use(*plugin)) {
      plugin->disabled.clear();
    }
  }
  publish_all();
  start_named(name, /*is_requirement=*/false);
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
  publish_all();
}

Plugin& Catalog::known_at(const std::string& manifest) {
  plugins();
  const auto found = known_.find(identity_of(manifest));
  if (found == known_.end()) {
    raise(KR_ERROR_NOT_FOUND, manifest, " is no manifest in a folder that is searched");
  }
  return *found->second;
}

Trial Catalog::try_plugin(const std::string& manifest) {
  Plugin& plugin = known_at(manifest);
  if (in_use(plugin)) {
    return {plugin.contribution, "", {}};
  }
  Trial trial{&contributions_.emplace_back(), "", {}};
  const Plugin before = plugin;
  read_into(plugin, before.manifest.path);
  plugin.disabled.clear();
  if (plugin.usable()) {
    plugin.mismatches = &trial.mismatches;
    run_start(plugin);
    trial.contribution = plugin.contribution;
  }
  trial.failure = cause_of(plugin);
  plugin = before;
  return trial;
}

void Catalog::rule_out(const std::string& manifest, std::string_view reason) {
  Plugin& plugin = known_at(manifest);
  if (in_use(plugin)) {
    raise(KR_ERROR_VALUE, label_of(plugin), " is loaded, so it cannot be ruled out");
  }
  plugin.contribution = &contributions_.emplace_back();
  plugin.state = Plugin::State::failed;
  plugin.failure = reason;
  publish_all();
}

}  // namespace keyrail::core
