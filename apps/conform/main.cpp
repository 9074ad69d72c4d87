// The program that `keyrail conform` hands over to.
#include "console.hpp"
#include "progress.hpp"
#include "report/formats.hpp"
#include "run/supervisor.hpp"

#include <keyrail/report_file.hpp>

#include <algorithm>

namespace keyrail::conform {
namespace {

bool conforms(const Options& options) {
  Plan plan = make_plan(options);
  std::optional<ReportFile> junit;
  if (!options.junit.empty()) {
    junit.emplace(options.junit, "report", "--junit", ReportFile::Replace::on_commit);
  }

  std::vector<Summary> summaries;
  cli::Progress progress;
  run_plan(options, plan, [&](size_t done) {
    const size_t subject = plan.steps[done].subject;
    const bool is_last = done + 1 == plan.steps.size();
    if (is_last || plan.steps[done + 1].subject != subject) {
      summaries.push_back(summarize(plan, done));
      if (!options.json) {
        cli::print(as_text(options, summaries.back()));
      }
    }
    progress.update(printable(plan.subjects[subject].name), done + 1, plan.steps.size());
  });

  if (junit) {
    junit->write(as_junit(options, plan, summaries));
    junit->commit();
  }
  if (options.json) {
    cli::print(as_json(options, plan, summaries));
  } else {
    print_timings(plan);
    cli::print(totals_as_text(plan, summaries));
  }
  return std::ranges::none_of(summaries, [&](const Summary& summary) {
    return summary.status == Summary::Status::failed ||
           (summary.status == Summary::Status::unchecked && options.strict);
  });
}

}  // namespace
}  // namespace keyrail::conform

int main(int argc, char** argv) {
  namespace cli = keyrail::cli;
  namespace conform = keyrail::conform;
  constexpr int failure = 1;
  constexpr int wrong_usage = 2;

  cli::set_up_console();
  try {
    const conform::Options options = conform::parse_options(argc, argv);
    if (options.help) {
      cli::print(conform::usage);
      return 0;
    }
    return conform::conforms(options) ? 0 : failure;
  } catch (const conform::UsageError& error) {
    cli::report("error", error.what());
    return wrong_usage;
  } catch (const std::exception& error) {
    cli::report("error", error.what());
    return failure;
  }
}
