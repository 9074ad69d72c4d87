// A model's outputs, on the screen or in a file.
#pragma once

#include <keyrail/model.hpp>

namespace keyrail::cli {

/// Where there are several values, or keys, each value gets a label: "digit: tensor([3])".
void print_results(const Output& output);

/// Fails if the method's outputs do not fit the format that `path` ends in.
void check_results_fit(const std::string& path, const Method& method);
void save_results(const std::string& path, const Output& output);

}  // namespace keyrail::cli
