#include "commands.hpp"
#include "console.hpp"
#include "inspector/library_file.hpp"
#include "inspector/listed_plugin.hpp"
#include "inspector/prober.hpp"
#include "table.hpp"
#include "wording.hpp"

#include <algorithm>

namespace keyrail::cli {
namespace {

struct Findings {
  ManifestInfo plugin;
  Probe probe;
  std::vector<std::string> exports;
  Linkage linkage;
};

Findings examine(const InspectorOptions& options) {
  Findings found{plugin_called(options.subject), {}, {}, {}};
  if (found.plugin.status == PluginStatus::invalid) {
    return found;
  }
  found.probe = Prober(options.timeout).probe(found.plugin);
  // Its status now tells of the probe.
  found.plugin = plugin_at(found.plugin.manifest);
  found.exports = exported_symbols(found.plugin.library);
  if (!found.exports.empty()) {
    found.linkage = linkage_of(found.plugin.library, options.timeout);
  }
  // A library that loads has found them in the program.
  if (!found.probe.abi.empty()) {
    found.linkage.unresolved_symbols.clear();
    std::erase_if(found.linkage.libraries, [](const auto& needed) { return needed.path.empty(); });
  }
  std::ranges::stable_sort(found.probe.kernels, {}, &ProbedKernel::op);
  return found;
}

template <class Item, class Convert>
Json array_of(const std::vector<Item>& items, Convert convert) {
  std::vector<Json> converted(items.size());
  std::ranges::transform(items, converted.begin(), convert);
  return Json::array(converted);
}

Json kernel_json(const ProbedKernel& kernel) {
  return Json::object({{"name", kernel.op},
                       {"device", kernel.device},
                       {"dtypes", dtypes_as_json(kernel.dtypes)},
                       {"prepares", kernel.prepares}});
}

Json option_json(const OptionInfo& option) {
  return Json::object({{"name", option.name},
                       {"description", option.description},
                       {"default", option.default_value ? Json(*option.default_value) : Json()},
                       {"choices", texts_as_json(option.choices)}});
}

void print_as_json(const Findings& found) {
  const Probe& probe = found.probe;
  const auto mode_json = [&](const std::string& mode) {
    std::vector<OptionInfo> options = found.plugin.options;
    std::erase_if(options, [&](const OptionInfo& option) { return option.mode != mode; });
    return Json::object({{"name", mode}, {"options", array_of(options, option_json)}});
  };
  const auto library_json = [](const Linkage::Library& needed) {
    return Json::object({{"name", needed.name}, {"path", needed.path}});
  };
  Json::Members members = members_of(found.plugin);
  members.insert(members.end(),
                 {{"advice", advice_for(found.plugin)},
                  {"abi", found.plugin.abi},
                  {"library_abi", probe.abi},
                  {"host_device", found.plugin.host_device},
                  {"requires", texts_as_json(found.plugin.requirements)},
                  {"provides", claims_as_json(found.plugin)},
                  {"exported_symbols", texts_as_json(found.exports)},
                  {"needed_libraries", array_of(found.linkage.libraries, library_json)},
                  {"missing_libraries", texts_as_json(found.linkage.missing_libraries())},
                  {"unresolved_symbols", texts_as_json(found.linkage.unresolved_symbols)},
                  {"mismatches", texts_as_json(probe.mismatches)},
                  {"warnings", texts_as_json(probe.warnings)},
                  {"devices", array_of(probe.devices, &ProbedDevice::json)},
                  {"kernels", array_of(probe.kernels, kernel_json)},
                  {"operators", texts_as_json(probe.operators)},
                  {"modes", array_of(probe.modes, mode_json)},
                  {"types", texts_as_json(probe.types)},
                  {"keys", texts_as_json(probe.keys)}});
  print(Json::object(members).text() + "\n");
}

std::string first_few(std::vector<std::string> items) {
  constexpr size_t most = 12;
  const size_t more = std::max(items.size(), most) - most;
  items.resize(items.size() - more);
  return text(items, more > 0 ? text(" and ", more, " more") : "");
}

std::vector<Row> summary_of(const Findings& found) {
  const ManifestInfo& plugin = found.plugin;
  const Probe& probe = found.probe;
  std::vector<Row> rows;
  const auto add = [&](const char* label, const std::string& value, const std::string& note = {}) {
    if (!value.empty()) {
      rows.push_back({{label, value}, note});
    }
  };
  add("name", plugin.name);
  add("version", plugin.version);
  add("description", plugin.description);
  add("status", text(name_of(plugin.status)), plugin.reason);
  add("to do", advice_for(plugin));
  add("manifest", plugin.manifest);
  add("library", plugin.library);
  if (plugin.status != PluginStatus::invalid) {
    add("priority", text(plugin.priority));
    add("ABI", text("needs ", plugin.abi, probe.abi.empty() ? "" : ", built against ", probe.abi,
                    "; this Keyrail has ", api().abi_major, ".", api().abi_minor));
  }
  add("requires", text(plugin.requirements));
  for (const Claim& claim : plugin.claims) {
    add("provides", describe(claim));
  }
  add("host device", plugin.host_device);
  add("exports", first_few(found.exports));
  std::vector<std::string> needed(found.linkage.libraries.size());
  std::ranges::transform(found.linkage.libraries, needed.begin(), &Linkage::Library::name);
  add("links to", first_few(needed));
  add("missing libraries", text(found.linkage.missing_libraries()));
  add("unresolved symbols", first_few(found.linkage.unresolved_symbols));
  add("operators", probe.operators.empty() ? "" : text(probe.operators.size()));
  add("mismatches", probe.abi.empty() ? "" : text(probe.mismatches.size()));
  for (const std::string& warning : probe.warnings) {
    add("warning", warning);
  }
  return rows;
}

void print_section(const std::vector<Row>& rows) {
  if (rows.size() > 1) {
    print("\n");
    print_table(rows);
  }
}

void print_as_tables(const Findings& found) {
  print_table(summary_of(found));

  std::vector<Row> rows = {{{"DEVICE", "STATUS", "MEMORY", "DESCRIPTION"}}};
  for (const ProbedDevice& device : found.probe.devices) {
    rows.push_back(
        {{device.name, device.status(), readable_size(device.memory_bytes), device.description},
         device.fault});
  }
  print_section(rows);

  rows = {{{"MODE", "OPTION", "DEFAULT", "CHOICES", "DESCRIPTION"}}};
  for (const OptionInfo& option : found.plugin.options) {
    rows.push_back({{option.mode, option.name, option.default_value.value_or(""),
                     text(option.choices), option.description}});
  }
  print_section(rows);

  rows = {{{"KERNEL", "DEVICE", "DTYPES", "MAY DECLINE"}}};
  for (const ProbedKernel& kernel : found.probe.kernels) {
    rows.push_back({{kernel.op, kernel.device.empty() ? "any" : kernel.device,
                     readable_dtypes(kernel.dtypes), kernel.prepares ? "yes" : ""}});
  }
  print_section(rows);
}

}  // namespace

void inspect(const InspectorOptions& options) {
  (options.json ? print_as_json : print_as_tables)(examine(options));
}

}  // namespace keyrail::cli
