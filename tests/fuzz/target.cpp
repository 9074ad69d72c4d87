#include "target.hpp"

#include <keyrail/error.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace keyrail::fuzz {
namespace {

std::string_view present_input;

}  // namespace

bool is_model_running = false;

std::span<const Target* const> all_targets() {
  static constexpr std::array targets = {
      &manifest_target,    &schema_target, &option_target, &npy_target,
      &safetensors_target, &zip_target,    &pickle_target, &pt2_target,
      &torchscript_target, &script_target, &saved_target,  &pointwise_target,
      &saved_call_target};
  return targets;
}

std::string outcome_of(const Target& target, std::string_view input) {
  std::string outcome(accepted);
  present_input = input;
  try {
    target.run(input);
  } catch (const Error& error) {
    outcome = error.what();
    require_clear(error.message());
  }
  is_model_running = false;
  present_input = {};
  return outcome;
}

void report_finding(std::string_view what) {
  std::fputs(text("FINDING: ", what, "\n").c_str(), stderr);
  std::abort();
}

void require_clear(std::string_view message) {
  // Only a path may come before it. Later on, the message may be quoting the input.
  if (message.starts_with('/')) {
    message.remove_prefix(message.find(": ") + 2);
  }
  for (const std::string_view start :
       {"std::", "vector::", "map::", "basic_string", "cannot create std::", "bad optional",
        "bad_function_call", "stoul", "[json.exception", "an exception of an unknown"}) {
    // A script gives its own exceptions any name that it likes.
    if (message.starts_with(start) && present_input.find(start) == std::string_view::npos) {
      report_finding(text("the message names no cause: ", message));
    }
  }
}

}  // namespace keyrail::fuzz
