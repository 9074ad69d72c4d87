#include "commands.hpp"
#include "console.hpp"
#include "table.hpp"

#include <keyrail/discovery.hpp>

namespace keyrail::cli {
namespace {

void print_as_json(const std::vector<PluginInfo>& found) {
  std::vector<Json> items;
  items.reserve(found.size());
  for (const PluginInfo& plugin : found) {
    items.push_back(Json::object({{"name", plugin.name},
                                  {"status", name_of(plugin.status)},
                                  {"reason", plugin.reason},
                                  {"manifest", plugin.manifest},
                                  {"version", plugin.version},
                                  {"description", plugin.description},
                                  {"library", plugin.library},
                                  {"priority", plugin.priority}}));
  }
  print_json_array(items);
}

void print_as_table(const std::vector<PluginInfo>& found) {
  std::vector<Row> rows = {{{"NAME", "VERSION", "STATUS", "DESCRIPTION"}}};
  for (const PluginInfo& plugin : found) {
    rows.push_back(
        {{plugin.name, plugin.version, text(name_of(plugin.status)), plugin.description}});
    if (plugin.status != PluginStatus::ok) {
      rows.back().note = text(plugin.reason, "\nmanifest: ", printable(plugin.manifest));
    }
  }
  print_table(rows);

  std::string folders = "\nFolders searched, in order:\n";
  for (const std::string& folder : search_folders()) {
    folders += text("  ", printable(folder), "\n");
  }
  print(folders);
}

}  // namespace

void list_plugins(bool json) {
  if (json) {
    print_as_json(plugins());
  } else {
    print_as_table(plugins());
  }
}

}  // namespace keyrail::cli
