#include "commands.hpp"
#include "console.hpp"
#include "inspector/listed_plugin.hpp"
#include "inspector/prober.hpp"
#include "table.hpp"

namespace keyrail::cli {
namespace {

void print_as_json(const std::vector<ManifestInfo>& found) {
  std::vector<Json> items;
  items.reserve(found.size());
  for (const ManifestInfo& plugin : found) {
    items.push_back(Json::object(members_of(plugin)));
  }
  print_json_array(items);
}

void print_as_table(const std::vector<ManifestInfo>& found) {
  std::vector<Row> rows = {{{"NAME", "VERSION", "STATUS", "DESCRIPTION"}}};
  for (const ManifestInfo& plugin : found) {
    rows.push_back(
        {{plugin.name, plugin.version, text(name_of(plugin.status)), plugin.description}});
    if (plugin.status != PluginStatus::ok) {
      rows.back().note = text(plugin.reason, "\nmanifest: ", printable(plugin.manifest));
    }
  }
  print_table(rows);

  std::string lines = "\nFolders searched, in order:\n";
  for (const FolderInfo& folder : folders()) {
    lines += text("  ", printable(folder.path),
                  folder.fault.empty() ? "" : text(" (cannot be read: ", folder.fault, ")"), "\n");
  }
  print(lines);
}

}  // namespace

void list_plugins(const InspectorOptions& options) {
  if (!options.no_probe) {
    Prober(options.timeout).probe_all();
  }
  if (options.json) {
    print_as_json(manifests());
  } else {
    print_as_table(manifests());
  }
}

}  // namespace keyrail::cli
