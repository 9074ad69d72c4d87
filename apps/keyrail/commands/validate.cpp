#include "commands.hpp"
#include "console.hpp"
#include "inspector/listed_plugin.hpp"
#include "inspector/prober.hpp"
#include "wording.hpp"

#include <unistd.h>
#include <cerrno>

namespace keyrail::cli {
namespace {

struct Verdict {
  std::string fault;
  std::vector<std::string> warnings;
  bool has_tried_library = false;
};

Verdict judge(const ManifestInfo& plugin, const InspectorOptions& options) {
  if (plugin.status == PluginStatus::invalid) {
    return {plugin.reason, {}};
  }
  // A manifest among its sources has no library yet.
  const bool has_other_fault = plugin.status == PluginStatus::unavailable &&
                               plugin.reason.find(plugin.library) == std::string::npos;
  if (!has_other_fault && access(plugin.library.c_str(), F_OK) != 0 && errno == ENOENT) {
    Verdict verdict{"", warnings_of_manifest(plugin)};
    verdict.warnings.push_back(
        text("its library ", plugin.library, " does not exist, so it was not checked"));
    return verdict;
  }
  if (options.no_probe) {
    return {plugin.status == PluginStatus::unavailable ? plugin.reason : "",
            warnings_of_manifest(plugin)};
  }
  const Probe probe = Prober(options.timeout).probe(plugin);
  return {probe.fault(), probe.warnings, true};
}

}  // namespace

void validate(const InspectorOptions& options) {
  const Verdict verdict = judge(plugin_at(options.subject), options);
  if (options.json) {
    const Json whole = Json::object({{"manifest", options.subject},
                                     {"valid", verdict.fault.empty()},
                                     {"reason", verdict.fault},
                                     {"library_checked", verdict.has_tried_library},
                                     {"warnings", texts_as_json(verdict.warnings)}});
    print(whole.text() + "\n");
  } else {
    for (const std::string& warning : verdict.warnings) {
      report("warning", warning);
    }
  }
  if (!verdict.fault.empty()) {
    fail(ErrorKind::format, printable(options.subject), ": ", verdict.fault);
  }
  if (!options.json) {
    print(text(printable(options.subject), " is valid",
               verdict.has_tried_library ? ", and its library matches it\n" : "\n"));
  }
}

}  // namespace keyrail::cli
