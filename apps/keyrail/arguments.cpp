#include "arguments.hpp"

#include "literal.hpp"

#include <keyrail/tensor_files.hpp>

#include <unistd.h>
#include <algorithm>
#include <charconv>

namespace keyrail::cli {
namespace {

std::optional<size_t> as_position(const std::string& key) {
  uint32_t position = 0;
  std::from_chars(key.data(), key.data() + key.size(), position);
  return text(position) == key ? std::optional<size_t>(position) : std::nullopt;
}

void require_file_or_literal(const std::string& word) {
  const bool looks_like_file = word.ends_with(".npy") || word.ends_with(".safetensors") ||
                               word.find('/') != std::string::npos;
  if (!looks_like_file && access(word.c_str(), F_OK) != 0) {
    fail(ErrorKind::value, "the argument \"", printable(word),
         "\" is neither a file nor a Python literal\n  Literals look like 16000, -0.5, True, None "
         "and \"'text'\".");
  }
}

void read_file(const std::string& path, std::vector<Argument>& arguments) {
  const TensorFile file = read_tensor_file(path);
  if (file.format == FileFormat::npy) {
    return arguments.push_back({file.tensors.begin()->second, printable(path)});
  }
  // A file that counts from 0 carries on where the tensors before it ended.
  const auto by_order = [](const Argument& given) {
    return given.value.is_tensor() && !given.name;
  };
  const size_t first =
      file.tensors.contains("0") ? std::count_if(arguments.begin(), arguments.end(), by_order) : 0;
  for (const auto& [key, tensor] : file.tensors) {
    Argument argument{tensor, printable(text(path, "['", key, "']"))};
    if (const std::optional<size_t> position = as_position(key)) {
      argument.position = first + *position;
    } else {
      argument.name = key;
    }
    arguments.push_back(std::move(argument));
  }
}

}  // namespace

std::vector<Argument> read_arguments(const std::vector<std::string>& words) {
  std::vector<Argument> arguments;
  for (const std::string& word : words) {
    if (const auto value = parse_nested_literal(word)) {
      arguments.push_back({*value, describe(value->raw())});
    } else {
      require_file_or_literal(word);
      read_file(word, arguments);
    }
  }
  return arguments;
}

}  // namespace keyrail::cli
