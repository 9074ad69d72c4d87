// Parsed, a JSON value takes many times the room of its text, so readers measure it first.
#pragma once

#include <algorithm>
#include <string_view>

namespace keyrail::files {

struct JsonSize {
  size_t values = 0;
  size_t depth = 0;
};

/// The text need not be valid. It is read only until it has shown more than `most_values`.
inline JsonSize measure_json(std::string_view source, size_t most_values) {
  JsonSize size;
  size_t depth = 0;
  for (size_t i = 0; i < source.size() && size.values <= most_values; ++i) {
    const char c = source[i];
    if (c == '"') {
      for (++i; i < source.size() && source[i] != '"'; ++i) {
        i += source[i] == '\\' ? 1 : 0;
      }
    } else if (c == '[' || c == '{') {
      ++size.values;
      size.depth = std::max(size.depth, ++depth);
    } else if (c == ']' || c == '}') {
      depth -= depth > 0 ? 1 : 0;
    } else if (c == ',') {
      ++size.values;
    }
  }
  return size;
}

}  // namespace keyrail::files
