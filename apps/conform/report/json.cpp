#include "report/formats.hpp"

#include <keyrail/detail/json_writer.hpp>

namespace keyrail::conform {
namespace {

Json as_json(const Options& options, const Summary& summary) {
  std::vector<Json> failures;
  Json timing;
  for (const Step& step : summary.steps) {
    const Verdict& verdict = step.verdict;
    if (verdict.kind == Verdict::Kind::failed) {
      failures.push_back(Json::object({{"case", step.name},
                                       {"call", step.description},
                                       {"reason", verdict.detail},
                                       {"command", command_for(options, step.name)}}));
    } else if (verdict.device_seconds > 0) {
      timing = Json::object({{"call", step.description},
                             {"device_ms", verdict.device_seconds * 1e3},
                             {"reference_ms", verdict.host_seconds * 1e3},
                             {"bytes", static_cast<uint64_t>(verdict.bytes)}});
    }
  }
  Json::Members members = {{"name", summary.subject.name},
                           {"status", name_of(summary.status)},
                           {"reason", summary.note},
                           {"passed", summary.passed},
                           {"failures", Json::array(failures)}};
  if (summary.subject.is_kernel()) {
    members.insert(members.end(),
                   {{"plugin", summary.subject.plugin},
                    {"dtypes", Json::array({summary.dtypes.begin(), summary.dtypes.end()})},
                    {"declined", summary.declined},
                    {"timing", timing}});
  }
  return Json::object(members);
}

}  // namespace

std::string as_json(const Options& options, const Plan& plan, std::span<const Summary> summaries) {
  std::vector<Json> checks;
  std::vector<Json> kernels;
  size_t passed = 0;
  size_t failed = 0;
  for (const Summary& summary : summaries) {
    (summary.subject.is_kernel() ? kernels : checks).push_back(as_json(options, summary));
    passed += summary.passed;
    failed += summary.failed;
  }
  const Json report = Json::object({{"device", plan.device},
                                    {"reference", plan.host},
                                    {"seed", options.seed},
                                    {"passed", passed},
                                    {"failed", failed},
                                    {"checks", Json::array(checks)},
                                    {"kernels", Json::array(kernels)}});
  return report.text() + "\n";
}

}  // namespace keyrail::conform
