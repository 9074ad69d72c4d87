// Every plugin whose manifest was found, and which of them serves what.
#pragma once

#include <functional>
#include <map>

#include "registry/lock.hpp"
#include "registry/plugin.hpp"

namespace keyrail::core {

struct Standing {
  kr_plugin_status status;
  std::string reason;
};

class Catalog {
 public:
  /// Best first. Reads the manifests on first use.
  const std::vector<Plugin*>& plugins();
  Standing standing(const Plugin& plugin);
  /// The names that usable plugins offer, sorted.
  std::vector<std::string> provided(kr_provision what);

  /// Starts the best plugin that provides this and can start, or fails with the reason why none
  /// can.
  const Plugin& provider(kr_provision what, std::string_view name);
  const Plugin& host_provider();
  /// Starts the plugins that add kernels to this device. One that cannot start is a warning.
  void start_kernels_for(std::string_view device);

  void load(std::string_view name);
  void unload(std::string_view name);
  /// Reads the folders again, if they have been read before.
  void refresh();

 private:
  struct Want;

  void scan();
  const Plugin& start_best(const Want& want);
  [[noreturn]] void refuse(const Want& want);
  bool start(Plugin& plugin);
  void start_requirements(const Plugin& plugin);
  /// The better, usable plugin that takes this one's name, or NULL.
  const Plugin* namesake_above(const Plugin& plugin) const;
  const Plugin* first_above(const Plugin& plugin,
                            const std::function<bool(const Plugin&)>& matches) const;

  bool scanned_ = false;
  /// By the manifest's identity. One that has started stays, even if its file goes.
  std::map<std::string, Plugin> known_;
  std::vector<Plugin*> ranked_;
  /// As errors show them.
  std::vector<std::string> folders_;
  std::deque<Contribution> contributions_;
};

/// Only under a RegistryLock.
Catalog& catalog();

}  // namespace keyrail::core
