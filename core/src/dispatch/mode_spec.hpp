// Modes as people write them: "logging:level=function,file=calls.log".
#pragma once

#include <map>
#include <string>
#include <vector>

#include "loader/manifest.hpp"

namespace keyrail::core {

struct ModeSpec {
  std::string name;
  std::map<std::string, std::string> options;
};

ModeSpec parse_mode_spec(std::string_view text);

/// Splits "logging:level=function,format=json,profiler" into its two modes.
std::vector<std::string> split_mode_list(std::string_view text);

/// Checks the options against those that the manifest declares, and adds their defaults.
void complete_options(ModeSpec& spec, const std::vector<OptionSpec>& declared);

}  // namespace keyrail::core
