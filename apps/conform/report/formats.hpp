// A run in words for people, in JSON for scripts and in JUnit's XML for CI systems.
#pragma once

#include "report/summary.hpp"

namespace keyrail::conform {

/// One line, and then the first few failures.
std::string as_text(const Options& options, const Summary& summary);
void print_timings(const Plan& plan);
std::string totals_as_text(const Plan& plan, std::span<const Summary> summaries);

std::string as_json(const Options& options, const Plan& plan, std::span<const Summary> summaries);
std::string as_junit(const Options& options, const Plan& plan, std::span<const Summary> summaries);

}  // namespace keyrail::conform
