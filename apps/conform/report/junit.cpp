// A suite for each kernel, with the cases that ran. One that is unchecked has a skipped case.
#include "console.hpp"
#include "report/formats.hpp"

namespace keyrail::conform {
namespace {

using Kind = Verdict::Kind;

std::string escaped(std::string_view raw) {
  std::string out;
  for (const char letter : cli::printable_lines(raw)) {
    const bool is_markup = std::string_view("<>&\"\n").find(letter) != std::string_view::npos;
    out += is_markup ? text("&#", +letter, ";") : std::string(1, letter);
  }
  return out;
}

struct Suite {
  std::string name;
  std::string cases = {};
  size_t tests = 0;
  size_t failures = 0;
  size_t skipped = 0;

  void add(std::string_view test, double seconds, std::string_view body) {
    ++tests;
    cases += text("    <testcase classname=\"", escaped(name), "\" name=\"", escaped(test),
                  "\" time=\"", std::to_string(seconds), "\"",
                  body.empty() ? "/>\n" : text(">", body, "</testcase>\n"));
  }

  void skip(std::string_view test, std::string_view reason) {
    ++skipped;
    add(test, 0, text("<skipped message=\"", escaped(reason), "\"/>"));
  }
};

std::string as_junit(const Options& options, const Summary& summary) {
  Suite suite{summary.subject.name};
  for (const Step& step : summary.steps) {
    const Verdict& verdict = step.verdict;
    if (verdict.kind == Kind::passed) {
      suite.add(step.name, step.seconds, "");
    } else if (verdict.kind == Kind::failed) {
      ++suite.failures;
      const std::string body = text(step.description, "\n", command_for(options, step.name));
      suite.add(
          step.name, step.seconds,
          text("<failure message=\"", escaped(verdict.detail), "\">", escaped(body), "</failure>"));
    } else if (verdict.kind == Kind::skipped) {
      suite.skip(step.name, verdict.detail);
    }
  }
  if (summary.status == Summary::Status::unchecked) {
    suite.skip(suite.name, "unchecked: " + summary.note);
  }
  return text("  <testsuite name=\"", escaped(suite.name), "\" tests=\"", suite.tests,
              "\" failures=\"", suite.failures, "\" skipped=\"", suite.skipped, "\">\n",
              suite.cases, "  </testsuite>\n");
}

}  // namespace

std::string as_junit(const Options& options, const Plan& plan, std::span<const Summary> summaries) {
  std::string out = text("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"",
                         escaped("keyrail conform on " + plan.device), "\">\n");
  for (const Summary& summary : summaries) {
    out += as_junit(options, summary);
  }
  return out + "</testsuites>\n";
}

}  // namespace keyrail::conform
