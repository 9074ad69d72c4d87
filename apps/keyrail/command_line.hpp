#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace keyrail::cli {

/// A command line that makes no sense, as opposed to work that failed.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The work that the words after the program's name ask for.
std::function<void()> parse_command_line(const std::vector<std::string>& words);

}  // namespace keyrail::cli
