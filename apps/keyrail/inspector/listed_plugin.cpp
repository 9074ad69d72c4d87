#include "inspector/listed_plugin.hpp"

#include <sys/stat.h>
#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

namespace keyrail::cli {
namespace {

// A link that leads nowhere is known by itself.
std::optional<std::pair<dev_t, ino_t>> identity_of(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0 && lstat(path.c_str(), &facts) != 0) {
    return std::nullopt;
  }
  return std::pair(facts.st_dev, facts.st_ino);
}

std::optional<ManifestInfo> listed_at(const std::string& path) {
  const auto wanted = identity_of(path);
  if (!wanted) {
    fail(ErrorKind::io, "cannot read ", printable(path), ": ",
         std::generic_category().message(errno));
  }
  for (ManifestInfo& plugin : manifests()) {
    if (identity_of(plugin.manifest) == wanted) {
      return std::move(plugin);
    }
  }
  return std::nullopt;
}

// By a part of the cause. The first that fits is given.
constexpr std::pair<std::string_view, std::string_view> remedies[] = {
    {"in a cycle", "Take one of these plugins out of another's \"requires\"."},
    {"required plugin", "Install or mend the plugin that it requires."},
    {"hung for", "Check its driver. If it is only slow, give a longer --timeout."},
    {"while starting",
     "Report this to its maker. A program that uses it will end the same way, so "
     "remove it or name it in KEYRAIL_DISABLE."},
    {"this Keyrail has ABI", "Get a Keyrail and a build of the plugin that have the same ABI."},
    {"Permission denied", "Give this user leave to read the library."},
    {"cannot be read", "Put the library there, or mend \"library\" in the manifest."},
    {"is cut short", "Copy the library again, under another name, and then rename it."},
    {"is no ELF file", "Replace it with the plugin's library, built for Linux."},
    {"another architecture", "Get the build of the library for this machine."},
    {"kr_plugin_entry", "Build it with KEYRAIL_PLUGIN or KR_PLUGIN_ENTRY, and export that symbol."},
    {"cannot open shared object",
     "Install the missing library, or add its folder to LD_LIBRARY_PATH. `keyrail inspect` lists "
     "all that are missing."},
    {"undefined symbol",
     "Link it with the library that defines the symbol, or install a newer version of that one."},
    {"under provides.", "Make \"provides\" in the manifest list just what the library registers."},
    {"", "Mend the cause. If the plugin is not needed here, name it in KEYRAIL_DISABLE."}};

}  // namespace

ManifestInfo plugin_at(const std::string& path) {
  if (std::optional<ManifestInfo> listed = listed_at(path)) {
    return std::move(*listed);
  }
  const std::string file = std::filesystem::path(path).filename();
  if (!file.ends_with(".keyrail.json") || file.starts_with('.')) {
    fail(ErrorKind::value, printable(path), " would never be found: a manifest is a file ",
         "NAME.keyrail.json, and not a hidden one");
  }
  add_search_folder(std::filesystem::absolute(path).parent_path().string());
  if (std::optional<ManifestInfo> listed = listed_at(path)) {
    return std::move(*listed);
  }
  fail(ErrorKind::io, printable(path), " would never be found: its folder cannot be listed");
}

ManifestInfo plugin_called(const std::string& name_or_path) {
  if (name_or_path.find('/') != std::string::npos || name_or_path.ends_with(".json")) {
    return plugin_at(name_or_path);
  }
  std::vector<std::string> names;
  for (ManifestInfo& plugin : manifests()) {
    if (plugin.name == name_or_path) {
      return std::move(plugin);
    }
    names.push_back(printable(plugin.name));
  }
  fail(ErrorKind::not_found, "there is no plugin \"", printable(name_or_path),
       "\"\n  plugins: ", names, ". Run `keyrail doctor` for the folders searched.");
}

Json::Members members_of(const ManifestInfo& plugin) {
  return {{"name", plugin.name},       {"status", name_of(plugin.status)},
          {"reason", plugin.reason},   {"manifest", plugin.manifest},
          {"version", plugin.version}, {"description", plugin.description},
          {"library", plugin.library}, {"priority", plugin.priority}};
}

Json claims_as_json(const ManifestInfo& plugin) {
  std::vector<Json> items;
  items.reserve(plugin.claims.size());
  for (const Claim& claim : plugin.claims) {
    items.push_back(Json::object({{"kind", name_of(claim.what)},
                                  {"name", claim.name},
                                  {"wins", claim.wins},
                                  {"reason", claim.reason}}));
  }
  return Json::array(items);
}

std::string describe(const Claim& claim) {
  constexpr std::array nouns = {"device ", "kernels for ", "operators in ",
                                "mode ",   "type ",        "key "};
  return text(nouns.at(static_cast<size_t>(claim.what)), claim.name,
              claim.reason.empty() ? "" : ": ", claim.reason);
}

std::string advice_for(const ManifestInfo& plugin) {
  switch (plugin.status) {
    case PluginStatus::ok:
      return "";
    case PluginStatus::invalid:
      return "Mend the manifest or remove it. `keyrail validate` checks one.";
    case PluginStatus::shadowed:
      return "To use it, raise its \"priority\" or remove the other plugin.";
    case PluginStatus::disabled:
      return "To use it, take its name out of KEYRAIL_DISABLE.";
    default:
      break;
  }
  const auto fits = [&](const auto& remedy) {
    return plugin.reason.find(remedy.first) != std::string::npos;
  };
  return std::string(std::ranges::find_if(remedies, fits)->second);
}

}  // namespace keyrail::cli
