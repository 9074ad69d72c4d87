#include "commands.hpp"
#include "console.hpp"
#include "environment.hpp"
#include "inspector/listed_plugin.hpp"
#include "inspector/prober.hpp"
#include "table.hpp"
#include "wording.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>

namespace keyrail::cli {
namespace {

constexpr std::array variables = {"KEYRAIL_PLUGIN_PATH", "KEYRAIL_DISABLE", "KEYRAIL_MODES"};

struct Problem {
  std::string subject;
  std::string cause;
  std::string advice;
};

struct Survey {
  std::vector<FolderInfo> folders;
  std::vector<ManifestInfo> plugins;
  std::vector<Problem> problems;
};

void check_folders(Survey& survey) {
  for (const FolderInfo& folder : survey.folders) {
    if (!folder.fault.empty()) {
      survey.problems.push_back(
          {folder.path, "this folder cannot be read: " + folder.fault,
           "Make it a folder that this user can read, or stop searching it."});
    }
  }
  for (const std::string& folder : items_in("KEYRAIL_PLUGIN_PATH", ':')) {
    if (faccessat(AT_FDCWD, folder.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT) {
      survey.problems.push_back({folder, "this folder of KEYRAIL_PLUGIN_PATH does not exist",
                                 "Mend its spelling. Colons separate the folders."});
    }
  }
}

void check_plugin(const ManifestInfo& plugin, Prober& prober, Survey& survey) {
  const auto add = [&](const std::string& cause, const std::string& advice) {
    survey.problems.push_back({plugin.manifest, cause, advice});
  };
  if (printable(plugin.manifest) != plugin.manifest) {
    add("its path is not UTF-8 text, or holds a control character",
        "Rename it. Keyrail reads it, but JSON and other tools cannot name it.");
  }
  if (!is_usable(plugin)) {
    if (plugin.status != PluginStatus::disabled) {
      add(plugin.reason, advice_for(plugin));
    }
    return;
  }
  const Probe& probe = prober.probe(plugin);
  for (const std::string& warning : probe.warnings) {
    add(warning, "It starts all the same. Mend this, or tell its maker.");
  }
  for (const ProbedDevice& device : probe.devices) {
    if (!device.fault.empty()) {
      add(text(device.name, ": ", device.fault), "Check its driver, or report this to its maker.");
    }
  }
}

void check_variables(Survey& survey) {
  for (const std::string& name : items_in("KEYRAIL_DISABLE", ',')) {
    if (std::ranges::count(survey.plugins, name, &ManifestInfo::name) == 0) {
      survey.problems.push_back({name, "KEYRAIL_DISABLE names this, but there is no such plugin",
                                 "Mend its spelling. Commas separate the names."});
    }
  }
  const std::vector<std::string> modes = provided(Provision::modes);
  for (const std::string& name : modes_in_environment()) {
    if (std::ranges::count(modes, name) == 0) {
      survey.problems.push_back(
          {name, "KEYRAIL_MODES names this, but no usable plugin provides it, so every call fails",
           text("Take it out, or mend its spelling. The modes: ", modes, ".")});
    }
  }
}

void check_essentials(Survey& survey) {
  const auto is_host = [](const ManifestInfo& plugin) {
    return is_usable(plugin) && !plugin.host_device.empty();
  };
  const char* advice =
      "Install Keyrail's own plugins in keyrail/ beside its library, or mend them.";
  if (std::ranges::none_of(survey.plugins, is_host)) {
    survey.problems.push_back({"the host device", "no usable plugin provides it", advice});
  }
  if (provided(Provision::operators).empty()) {
    survey.problems.push_back({"operators", "no usable plugin provides any", advice});
  }
}

Survey take_survey(double timeout) {
  Prober prober(timeout);
  prober.probe_all();
  Survey survey{folders(), manifests(), {}};
  check_folders(survey);
  for (const ManifestInfo& plugin : survey.plugins) {
    check_plugin(plugin, prober, survey);
  }
  check_variables(survey);
  check_essentials(survey);
  return survey;
}

const char* status_of(const FolderInfo& folder) {
  if (!folder.fault.empty()) {
    return "unreadable";
  }
  return folder.exists ? "ok" : "absent";
}

void print_as_json(const Survey& survey) {
  Json::Members environment;
  for (const char* name : variables) {
    const char* setting = api().setting(name);
    environment.emplace_back(name, setting != nullptr ? Json(setting) : Json());
  }
  std::vector<Json> folders(survey.folders.size());
  std::ranges::transform(survey.folders, folders.begin(), [](const FolderInfo& folder) {
    return Json::object({{"path", folder.path},
                         {"status", status_of(folder)},
                         {"reason", folder.fault},
                         {"manifests", folder.manifest_count}});
  });
  std::vector<Json> plugins(survey.plugins.size());
  std::ranges::transform(survey.plugins, plugins.begin(), [](const ManifestInfo& plugin) {
    Json::Members members = members_of(plugin);
    members.emplace_back("provides", claims_as_json(plugin));
    members.emplace_back("advice", advice_for(plugin));
    return Json::object(members);
  });
  std::vector<Json> problems(survey.problems.size());
  std::ranges::transform(survey.problems, problems.begin(), [](const Problem& problem) {
    return Json::object(
        {{"subject", problem.subject}, {"reason", problem.cause}, {"advice", problem.advice}});
  });
  const Json whole = Json::object({{"version", api().version},
                                   {"abi", text(api().abi_major, ".", api().abi_minor)},
                                   {"environment", Json::object(environment)},
                                   {"folders", Json::array(folders)},
                                   {"plugins", Json::array(plugins)},
                                   {"problems", Json::array(problems)}});
  print(whole.text() + "\n");
}

// What it won or lost, and why. The cause of a plugin that cannot be used is among the problems.
std::string verdict_on(const ManifestInfo& plugin) {
  std::string lines;
  const auto add = [&](const std::string& line) { lines += (lines.empty() ? "" : "\n") + line; };
  for (const Claim& claim : plugin.claims) {
    if (is_usable(plugin)) {
      add(printable(text(claim.wins ? "serves " : "loses ", describe(claim))));
    }
  }
  if (plugin.status == PluginStatus::shadowed || plugin.status == PluginStatus::disabled) {
    add(advice_for(plugin));
  }
  return lines;
}

void print_as_tables(const Survey& survey) {
  print(text("Keyrail ", api().version, ", ABI ", api().abi_major, ".", api().abi_minor, "\n"));
  for (const char* name : variables) {
    if (const char* setting = api().setting(name)) {
      print(text(name, "=", printable(setting), "\n"));
    }
  }

  std::vector<Row> rows = {{{"STATUS", "MANIFESTS", "FOLDER, IN THE ORDER SEARCHED"}}};
  for (const FolderInfo& folder : survey.folders) {
    rows.push_back({{status_of(folder), text(folder.manifest_count), folder.path}});
  }
  print("\n");
  print_table(rows);

  rows = {{{"PLUGIN", "STATUS", "PRIORITY", "MANIFEST"}}};
  for (const ManifestInfo& plugin : survey.plugins) {
    rows.push_back(
        {{plugin.name, text(name_of(plugin.status)), text(plugin.priority), plugin.manifest},
         verdict_on(plugin)});
  }
  print("\n");
  print_table(rows);

  if (survey.problems.empty()) {
    print("\nNo problem was found.\n");
    return;
  }
  rows.clear();
  for (const Problem& problem : survey.problems) {
    rows.push_back({{problem.subject}, text(problem.cause, "\nto do: ", problem.advice)});
  }
  print(text("\n", counted(survey.problems.size(), "problem"), ":\n"));
  print_table(rows);
}

}  // namespace

void doctor(const InspectorOptions& options) {
  (options.json ? print_as_json : print_as_tables)(take_survey(options.timeout));
}

}  // namespace keyrail::cli
