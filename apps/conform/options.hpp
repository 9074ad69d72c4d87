#pragma once

#include "cases/variation.hpp"

#include <stdexcept>
#include <vector>

namespace keyrail::conform {

struct Options {
  /// Empty for the host.
  std::string device;
  /// Patterns, of which a case's name must hold one.
  std::vector<std::string> filters;
  /// The name of the one case to run, if any.
  std::string only_case;
  uint64_t seed = 0;
  uint64_t cases = variation_count;
  uint64_t sample = 1;
  uint64_t timeout_seconds = 60;
  std::string junit;
  bool json = false;
  bool perf = false;
  bool strict = false;
  bool verbose = false;
  bool help = false;
};

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Options parse_options(int argc, char** argv);
extern const char* const usage;

/// The command that runs one case again, quoted for a shell.
std::string command_for(const Options& options, const std::string& case_name);

}  // namespace keyrail::conform
