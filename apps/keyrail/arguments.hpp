// From the words on the command line to the values that they hold.
#pragma once

#include <keyrail/value.hpp>

#include <optional>
#include <string>
#include <vector>

namespace keyrail::cli {

struct Argument {
  Value value;
  /// For messages: "image.npy", "inputs.safetensors['mask']", "16000".
  std::string source;
  /// At most one of these is set, from a safetensors key. A position counts tensor inputs only.
  std::optional<std::string> name = {};
  std::optional<size_t> position = {};
};

/// A word that is a Python literal is taken as one, and any other as a file.
std::vector<Argument> read_arguments(const std::vector<std::string>& words);

}  // namespace keyrail::cli
