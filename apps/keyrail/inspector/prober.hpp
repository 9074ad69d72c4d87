// Tries each library in a child process, and tells this process's core which ones not to load.
#pragma once

#include <keyrail/detail/json_writer.hpp>
#include <keyrail/inspect.hpp>

#include <map>

namespace keyrail::cli {

struct ProbedDevice {
  /// "cuda", and "cuda:1" where it has several.
  std::string backend;
  std::string name;
  /// Empty if it is available.
  std::string fault = {};
  std::string description = {};
  uint64_t memory_bytes = 0;

  const char* status() const { return fault.empty() ? "ok" : "unavailable"; }
  Json json() const;
};

struct ProbedKernel {
  std::string op;
  /// Empty for every device.
  std::string device;
  kr_dtype_set dtypes;
  bool prepares;
};

/// What a library did when it was started. See Trial.
struct Probe {
  std::string abi;
  std::string failure;
  std::vector<std::string> mismatches;
  std::vector<std::string> warnings;
  std::vector<ProbedDevice> devices;
  std::vector<ProbedKernel> kernels;
  std::vector<std::string> operators;
  std::vector<std::string> modes;
  std::vector<std::string> types;
  std::vector<std::string> keys;
  /// Whether starting it crashed, hung or ended the process.
  bool is_fatal = false;

  /// Why it cannot be used, one cause a line, or nothing.
  std::string fault() const;
};

/// For a process that has loaded no library yet.
class Prober {
 public:
  explicit Prober(double seconds) : seconds_(seconds) {}

  /// A plugin that cannot be used is ruled out. None is tried twice.
  const Probe& probe(const ManifestInfo& plugin);
  /// Every plugin that nothing is known against.
  void probe_all();
  /// The plugins that work on this device, which is empty for the host, would load. `modes` are as
  /// for `--mode`.
  void probe_for(const std::string& device, const std::vector<std::string>& modes);
  /// Of those, only the ones that the work could do without: a plugin that has a runner-up, or that
  /// adds kernels. Most installations have none, so this costs them nothing.
  void probe_dispensable(const std::string& device, const std::vector<std::string>& modes);

 private:
  void probe_needs(const std::string& device, const std::vector<std::string>& modes, bool all);
  void probe_providers(const std::function<bool(const ManifestInfo&)>& provides, bool all);
  bool finds_other_culprit(const ManifestInfo& plugin);

  double seconds_;
  std::vector<ManifestInfo> plugins_ = manifests();
  /// By the manifest's path.
  std::map<std::string, Probe> probes_;
};

/// Whether nothing is known against it, though it may be outranked.
bool is_usable(const PluginInfo& plugin);
bool claims(const ManifestInfo& plugin, Provision what, std::string_view name);
/// What is said of its manifest alone. A probe's warnings start with these.
std::vector<std::string> warnings_of_manifest(const ManifestInfo& plugin);

}  // namespace keyrail::cli
