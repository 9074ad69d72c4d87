#include "commands.hpp"
#include "inspector/prober.hpp"
#include "table.hpp"
#include "wording.hpp"

#include <set>

namespace keyrail::cli {
namespace {

// Those of the first plugin for this name that starts, or else the best one's cause.
std::vector<ProbedDevice> devices_named(const std::string& name, Prober& prober,
                                        const std::vector<ManifestInfo>& plugins) {
  std::set<std::string> taken;
  std::string cause;
  for (const ManifestInfo& plugin : plugins) {
    const bool is_duplicate = is_usable(plugin) && !taken.insert(plugin.name).second;
    if (is_duplicate || !claims(plugin, Provision::devices, name)) {
      continue;
    }
    const std::string fault = is_usable(plugin) ? prober.probe(plugin).fault() : plugin.reason;
    if (fault.empty()) {
      std::vector<ProbedDevice> devices = prober.probe(plugin).devices;
      std::erase_if(devices, [&](const ProbedDevice& device) { return device.backend != name; });
      return devices;
    }
    if (is_usable(plugin)) {
      taken.erase(plugin.name);
    }
    cause = cause.empty() ? text(fault, "\nplugin: ", printable(plugin.manifest)) : cause;
  }
  return cause.empty() ? std::vector<ProbedDevice>() : std::vector{ProbedDevice{name, name, cause}};
}

}  // namespace

void list_devices(const InspectorOptions& options) {
  const std::vector<ManifestInfo> plugins = manifests();
  std::set<std::string> names;
  for (const ManifestInfo& plugin : plugins) {
    for (const Claim& claim : plugin.claims) {
      if (claim.what == Provision::devices) {
        names.insert(claim.name);
      }
    }
  }

  Prober prober(options.timeout);
  std::vector<Json> items;
  std::vector<Row> rows = {{{"DEVICE", "STATUS", "MEMORY", "DESCRIPTION"}}};
  for (const std::string& name : names) {
    for (const ProbedDevice& device : devices_named(name, prober, plugins)) {
      items.push_back(device.json());
      rows.push_back(
          {{device.name, device.status(), readable_size(device.memory_bytes), device.description},
           device.fault});
    }
  }
  if (options.json) {
    print_json_array(items);
  } else {
    print_table(rows);
  }
}

}  // namespace keyrail::cli
