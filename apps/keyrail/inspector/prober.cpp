#include "inspector/prober.hpp"

#include "child_process.hpp"
#include "environment.hpp"

#include <algorithm>
#include <set>

namespace keyrail::cli {
namespace {

// ---- In the child ----

void send_list(const Send& send, const char* kind, std::vector<std::string> items) {
  items.insert(items.begin(), kind);
  send(items);
}

void describe_devices(const Send& send, const std::vector<Device>& firsts) {
  for (const Device first : firsts) {
    const kr_backend& backend = first.backend();
    for (uint32_t index = 0; index < backend.device_count; ++index) {
      auto info = sized<kr_device_info>();
      const bool failed =
          backend.describe != nullptr && backend.describe(backend.state, index, &info) == KR_FAILED;
      send({"description",
            failed ? text("it cannot describe itself: ", api().last_error()->message) : "",
            info.description != nullptr ? info.description : "", text(info.memory_bytes)});
    }
  }
}

void try_in_child(const Send& send, const std::string& manifest) {
  const auto warn = [](void* sender, const char* message) {
    (*static_cast<const Send*>(sender))({"warning", message});
  };
  api().set_warning_handler(warn, const_cast<Send*>(&send));
  const Trial trial = try_plugin(manifest);
  send({"tried", trial.abi, trial.failure});
  send_list(send, "mismatches", trial.mismatches);
  send_list(send, "operators", trial.operators);
  send_list(send, "modes", trial.modes);
  send_list(send, "types", trial.types);
  send_list(send, "keys", trial.keys);
  for (const KernelInfo& kernel : trial.kernels) {
    send({"kernel", text(kernel.op.name()), kernel.device, text(kernel.dtypes),
          kernel.prepares ? "prepares" : ""});
  }
  // One that failed halfway may have freed what its backends need.
  if (!trial.failure.empty()) {
    return;
  }
  for (const Device first : trial.devices) {
    const kr_backend& backend = first.backend();
    for (uint32_t index = 0; index < backend.device_count; ++index) {
      send({"device", backend.name,
            backend.device_count > 1 ? text(backend.name, ":", index) : backend.name});
    }
  }
  describe_devices(send, trial.devices);
}

// ---- In the parent ----

class Listener {
 public:
  void hear(const Record& record) {
    const std::string& kind = record.at(0);
    const std::map<std::string_view, std::vector<std::string>*> lists = {
        {"mismatches", &probe_.mismatches}, {"warning", &probe_.warnings},
        {"operators", &probe_.operators},   {"modes", &probe_.modes},
        {"types", &probe_.types},           {"keys", &probe_.keys}};
    if (const auto list = lists.find(kind); list != lists.end()) {
      list->second->insert(list->second->end(), record.begin() + 1, record.end());
    } else if (kind == "tried") {
      was_tried_ = true;
      probe_.abi = record.at(1);
      probe_.failure = record.at(2);
    } else if (kind == "kernel") {
      probe_.kernels.push_back(
          {record.at(1), record.at(2), std::stoull(record.at(3)), !record.at(4).empty()});
    } else if (kind == "device") {
      probe_.devices.push_back({record.at(1), record.at(2)});
    } else {
      ProbedDevice& device = probe_.devices.at(described_++);
      device.fault = record.at(1);
      device.description = record.at(2);
      device.memory_bytes = std::stoull(record.at(3));
    }
  }

  Probe finish(const ChildOutcome& outcome) {
    const std::string cause = outcome.ending == ChildOutcome::Ending::threw
                                  ? text("it threw \"", outcome.cause, "\"")
                                  : text("it ", outcome.cause);
    const std::string last_words = last_lines(outcome.output);
    if (!was_tried_) {
      probe_.is_fatal = true;
      probe_.failure = text(cause, " while starting", last_words);
    }
    for (size_t i = described_; i < probe_.devices.size(); ++i) {
      probe_.devices[i].fault = text(cause, " while describing its devices", last_words);
    }
    return std::move(probe_);
  }

 private:
  static std::string last_lines(std::string_view output) {
    constexpr int most_lines = 5;
    output = output.substr(0, output.find_last_not_of('\n') + 1);
    size_t start = output.size();
    for (int line = 0; line < most_lines && start != std::string_view::npos && start > 0; ++line) {
      start = output.rfind('\n', start - 1);
    }
    return output.empty() ? "" : text("\nit wrote: ", output.substr(start + 1));
  }

  Probe probe_;
  bool was_tried_ = false;
  size_t described_ = 0;
};

Probe run_probe(const std::string& manifest, double seconds) {
  Listener listener;
  return listener.finish(run_in_child([&](const Send& send) { try_in_child(send, manifest); },
                                      [&](const Record& record) { listener.hear(record); },
                                      seconds));
}

bool has_claim(const ManifestInfo& plugin, Provision what) {
  return std::ranges::count(plugin.claims, what, &Claim::what) > 0;
}

// Without naming them in `requires`, a plugin may start those of an earlier tier.
int tier_of(const ManifestInfo& plugin) {
  if (has_claim(plugin, Provision::operators)) {
    return 0;
  }
  if (!plugin.host_device.empty()) {
    return 1;
  }
  return has_claim(plugin, Provision::kernels) ? 2 : 3;
}

}  // namespace

bool is_usable(const PluginInfo& plugin) {
  return plugin.status == PluginStatus::ok || plugin.status == PluginStatus::shadowed;
}

bool claims(const ManifestInfo& plugin, Provision what, std::string_view name) {
  return std::ranges::any_of(
      plugin.claims, [&](const Claim& claim) { return claim.what == what && claim.name == name; });
}

std::vector<std::string> warnings_of_manifest(const ManifestInfo& plugin) {
  std::vector<std::string> warnings(plugin.unknown_keys.size());
  std::ranges::transform(plugin.unknown_keys, warnings.begin(), [](const std::string& key) {
    return text("its manifest has the key \"", printable(key), "\", which this Keyrail ignores");
  });
  return warnings;
}

Json ProbedDevice::json() const {
  return Json::object({{"name", name},
                       {"status", status()},
                       {"reason", fault},
                       {"description", description},
                       {"memory_bytes", memory_bytes}});
}

std::string Probe::fault() const {
  std::string lines;
  for (const std::string& mismatch : mismatches) {
    lines += text(lines.empty() ? "" : "\n", mismatch);
  }
  return text(lines, lines.empty() || failure.empty() ? "" : "\n", failure);
}

const Probe& Prober::probe(const ManifestInfo& plugin) {
  const auto [entry, is_new] = probes_.try_emplace(plugin.manifest);
  Probe& result = entry->second;
  if (!is_new) {
    return result;
  }
  result = run_probe(plugin.manifest, seconds_);
  if (result.is_fatal && finds_other_culprit(plugin)) {
    result = run_probe(plugin.manifest, seconds_);
  }
  const std::vector<std::string> ignored = warnings_of_manifest(plugin);
  result.warnings.insert(result.warnings.begin(), ignored.begin(), ignored.end());
  if (const std::string fault = result.fault(); !fault.empty()) {
    rule_out(plugin.manifest, fault);
  }
  return result;
}

// A child also dies of the plugins that this one starts.
bool Prober::finds_other_culprit(const ManifestInfo& plugin) {
  bool found = false;
  for (const ManifestInfo& other : plugins_) {
    const bool is_suspect =
        tier_of(other) < tier_of(plugin) || std::ranges::count(plugin.requirements, other.name) > 0;
    if (is_suspect && is_usable(other) && !probes_.contains(other.manifest)) {
      found |= !probe(other).fault().empty();
    }
  }
  return found;
}

void Prober::probe_all() {
  for (const ManifestInfo& plugin : plugins_) {
    if (is_usable(plugin)) {
      probe(plugin);
    }
  }
}

// In their order, until one is sound.
void Prober::probe_providers(const std::function<bool(const ManifestInfo&)>& provides, bool all) {
  std::vector<const ManifestInfo*> providers;
  for (const ManifestInfo& plugin : plugins_) {
    if (is_usable(plugin) && provides(plugin)) {
      providers.push_back(&plugin);
    }
  }
  for (const ManifestInfo* plugin : providers) {
    const bool is_last_hope = providers.size() == 1;
    if ((is_last_hope && !all) || probe(*plugin).fault().empty()) {
      return;
    }
  }
}

void Prober::probe_needs(const std::string& device, const std::vector<std::string>& modes,
                         bool all) {
  const auto stem = [](const std::string& spec) { return spec.substr(0, spec.find(':')); };
  std::set<std::pair<Provision, std::string>> needs = {{Provision::devices, stem(device)}};
  for (const std::string& mode : modes) {
    needs.emplace(Provision::modes, stem(mode));
  }
  for (const std::string& name_space : provided(Provision::operators)) {
    needs.emplace(Provision::operators, name_space);
  }
  for (const ManifestInfo& plugin : plugins_) {
    needs.emplace(Provision::devices, plugin.host_device);
  }
  probe_providers([](const ManifestInfo& plugin) { return !plugin.host_device.empty(); }, all);
  for (const auto& need : needs) {
    probe_providers(
        [&](const ManifestInfo& plugin) { return claims(plugin, need.first, need.second); }, all);
  }
  // These start inside the first call, where no StartWatch could tell their crash from a kernel's.
  for (const std::string& mode : modes_in_environment()) {
    probe_providers(
        [&](const ManifestInfo& plugin) { return claims(plugin, Provision::modes, mode); }, true);
  }
  for (const ManifestInfo& plugin : plugins_) {
    const auto adds_kernels = [&](const Claim& claim) {
      return claim.what == Provision::kernels && needs.contains({Provision::devices, claim.name});
    };
    if (is_usable(plugin) && std::ranges::any_of(plugin.claims, adds_kernels)) {
      probe(plugin);
    }
  }
}

void Prober::probe_for(const std::string& device, const std::vector<std::string>& modes) {
  probe_needs(device, modes, /*all=*/true);
}

void Prober::probe_dispensable(const std::string& device, const std::vector<std::string>& modes) {
  probe_needs(device, modes, /*all=*/false);
}

}  // namespace keyrail::cli
