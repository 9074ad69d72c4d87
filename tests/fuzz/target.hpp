// A parser as a function of bytes, which libFuzzer and the replay suite both call.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keyrail::fuzz {

using Strings = std::vector<std::string>;

/// Tells the mutator what to keep intact.
enum class Shape { bytes, words, json, safetensors, python, members };

struct Target {
  std::string_view name;
  Shape shape;
  /// Throws an Error for an input that it refuses.
  void (*run)(std::string_view input);
  /// Made from the fixtures, and from the tree's own files.
  Strings (*seeds)();
  /// Its dictionary, beyond what the seeds hold. Separated by spaces.
  std::string_view words = {};
};

extern const Target manifest_target, schema_target, option_target;
extern const Target npy_target, safetensors_target, zip_target, pickle_target;
extern const Target pt2_target, torchscript_target, saved_target, script_target;
extern const Target pointwise_target, saved_call_target;

std::span<const Target* const> all_targets();

inline constexpr std::string_view accepted = "accepted";

/// `accepted`, or the message that refused the input.
std::string outcome_of(const Target& target, std::string_view input);

/// Ends the process, as a sanitizer would, for a fault that none of them sees.
[[noreturn]] void report_finding(std::string_view what);
/// It is a finding if the message is that of a library's exception, which tells a user nothing.
void require_clear(std::string_view message);

/// Whether a model has begun to run on this input. From then on it may ask for any amount of
/// memory, and be refused. A parser may not.
extern bool is_model_running;

}  // namespace keyrail::fuzz
