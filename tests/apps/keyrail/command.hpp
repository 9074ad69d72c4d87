// Runs the built command, as a user does.
#pragma once

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <keyrail/tensor_files.hpp>

#include <functional>

using Words = std::vector<std::string>;

struct Outcome {
  /// Negative for a signal.
  int status;
  std::string out;
  std::string err;
};

/// `prepare` runs in the child, just before the command starts.
Outcome keyrail_command(const Words& words, const std::function<void()>& prepare = {});
/// What a terminal on both streams receives.
std::string on_terminal(const Words& words);

/// Standard output, after checking for success with nothing on standard error.
std::string output_of(const Words& words, const std::function<void()>& prepare = {});
/// Standard error, after checking for that status, one error and no output.
doctest::String failure_of(const Words& words, int status = 1,
                           const std::function<void()>& prepare = {});

/// For `prepare`: also looks for plugins in `folder`.
std::function<void()> with_plugins_in(const ScratchFolder& folder);

/// Checks that two safetensors files hold the same tensors, to 1e-4 of the largest magnitude.
void check_same_tensors(const std::string& path, const std::string& expected_path);

Words lines_of(const std::string& text);

inline std::string fixture(const std::string& name) { return KEYRAIL_FIXTURES "/" + name; }
inline std::string pt2(const std::string& name) { return fixture("pt2/" + name + ".pt2"); }
/// `name` is such as "mlp.0.in".
inline std::string saved(const std::string& name) {
  return fixture("pt2/" + name + ".safetensors");
}
