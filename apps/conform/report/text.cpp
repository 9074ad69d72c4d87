#include "cases/numbers.hpp"
#include "console.hpp"
#include "report/formats.hpp"
#include "table.hpp"

#include <algorithm>
#include <cmath>

namespace keyrail::conform {
namespace {

using Kind = Verdict::Kind;
using Status = Summary::Status;

constexpr size_t failures_shown = 3;

std::string padded(std::string cell, size_t width) {
  cell.resize(std::max(width, cell.size() + 1), ' ');
  return cell;
}

std::string counted(size_t count, std::string_view noun) {
  return text(count, " ", noun, count == 1 ? "" : "s");
}

std::string indented(const std::string& lines) {
  std::string out = "      ";
  for (const char letter : lines) {
    out += letter == '\n' ? "\n        " : std::string(1, letter);
  }
  return lines.empty() ? "" : out + "\n";
}

std::string as_text(const Options& options, const Step& step) {
  const bool has_failed = step.verdict.kind == Kind::failed;
  return text("    ", step.name, has_failed ? "" : text(": ", name_of(step.verdict.kind)), "\n",
              indented(step.description), indented(step.verdict.detail),
              has_failed ? indented("repeat: " + command_for(options, step.name)) : "");
}

}  // namespace

std::string as_text(const Options& options, const Summary& summary) {
  std::vector<std::string> facts;
  if (const size_t ran = summary.passed + summary.failed; ran > 0) {
    const size_t dtypes = summary.dtypes.size();
    facts.push_back(text(summary.failed > 0 ? text(summary.failed, " of ") : "",
                         counted(ran, "case"),
                         dtypes > 0 ? " in " + counted(dtypes, "dtype") : ""));
    if (summary.declined > 0) {
      facts.push_back(text(summary.declined, " declined"));
    }
  }
  std::string out = text(padded(summary.failed > 0 ? "FAILED" : text(name_of(summary.status)), 11),
                         padded(summary.subject.name, 36), facts,
                         !facts.empty() && !summary.note.empty() ? "; " : "", summary.note, "\n");

  const bool shows_all = options.verbose || !options.only_case.empty();
  size_t failures = 0;
  for (const Step& step : summary.steps) {
    if (shows_all || (step.verdict.kind == Kind::failed && ++failures <= failures_shown)) {
      out += as_text(options, step);
    }
  }
  if (failures > failures_shown) {
    out += text("    and ", failures - failures_shown, " more, which --verbose lists\n");
  }
  return cli::printable_lines(out);
}

void print_timings(const Plan& plan) {
  std::vector<cli::Row> rows = {{{"TIME, µs", "GB/s", "HOST, µs", "RATIO", "CALL"}}};
  const auto microseconds = [](double seconds) {
    return seconds < 1e-4 ? digits(seconds * 1e6, 3) : text(std::llround(seconds * 1e6));
  };
  for (const Step& step : plan.steps) {
    if (const Verdict& timed = step.verdict; timed.device_seconds > 0) {
      rows.push_back(
          {{microseconds(timed.device_seconds), digits(timed.bytes / timed.device_seconds / 1e9, 4),
            microseconds(timed.host_seconds), digits(timed.device_seconds / timed.host_seconds, 3),
            step.description}});
    }
  }
  if (rows.size() > 1) {
    cli::print("\n");
    cli::print_table(rows);
  }
}

std::string totals_as_text(const Plan& plan, std::span<const Summary> summaries) {
  std::array<size_t, 4> kernels{};
  size_t passed = 0;
  size_t failed = 0;
  for (const Summary& summary : summaries) {
    kernels.at(static_cast<size_t>(summary.status)) += summary.subject.is_kernel() ? 1 : 0;
    passed += summary.passed;
    failed += summary.failed;
  }
  const auto count = [&](Status status) { return kernels.at(static_cast<size_t>(status)); };
  return text("\n", printable(plan.device), ": ", counted(passed, "case"), " passed, ", failed,
              " failed; ", counted(count(Status::passed), "kernel"), " passed, ",
              count(Status::failed), " failed, ", count(Status::unchecked), " unchecked\n");
}

}  // namespace keyrail::conform
