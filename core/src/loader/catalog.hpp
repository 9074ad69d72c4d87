// Every plugin whose manifest was found, and their starting, unloading and replacement.
#pragma once

#include <functional>
#include <map>

#include "loader/ranking.hpp"
#include "registry/lock.hpp"

namespace keyrail::core {

/// See kr_trial.
struct Trial {
  /// Empty if the library was never reached.
  const Contribution* contribution;
  std::string failure;
  std::vector<std::string> mismatches;
};

class Catalog {
 public:
  /// Best first. Reads the manifests on first use.
  const std::vector<Plugin*>& plugins();
  /// The names that usable plugins offer, sorted.
  std::vector<std::string> provided(kr_provision what);

  /// Starts the best plugin that provides this and can start, or fails with the reason why none
  /// can.
  const Plugin& provider(kr_provision what, std::string_view name);
  const Plugin& host_provider();
  /// Starts the plugins that add kernels to this device. One that cannot start is a warning.
  void start_kernels_for(std::string_view device);

  /// Reads the folders again. If the plugin is loaded and its library is now another file, that
  /// takes its place.
  void load(std::string_view name);
  void unload(std::string_view name);
  /// Reads the folders again, if they have been read before.
  void refresh();

  // See kr_inspect_api.
  Trial try_plugin(const std::string& manifest);
  void rule_out(const std::string& manifest, std::string_view reason);

 private:
  struct Want;

  void scan();
  void publish_all();
  Plugin& known_at(const std::string& manifest);
  const Plugin& start_best(const Want& want);
  const Plugin& start_named(std::string_view name, bool is_requirement);
  [[noreturn]] void refuse(const Want& want);
  std::string alternatives(kr_provision what);
  /// Leaves it started or failed, and publishes nothing.
  void run_start(Plugin& plugin);
  bool start(Plugin& plugin);
  void replace_if_rebuilt(Plugin& plugin);

  bool scanned_ = false;
  /// Neither ever loses an item.
  std::deque<Plugin> all_;
  std::deque<Contribution> contributions_;
  /// By the manifest's identity. One that has started stays, even if its file goes.
  std::map<std::string, Plugin*> known_;
  std::vector<Plugin*> ranked_;
  /// Those that a new build has replaced. They still serve their own tensors and operators.
  std::vector<Plugin*> retired_;
  /// Those that are starting, outermost first.
  std::vector<const Plugin*> starting_;
  /// As errors show them.
  std::vector<std::string> folders_;
};

/// Only under a RegistryLock.
Catalog& catalog();

}  // namespace keyrail::core
