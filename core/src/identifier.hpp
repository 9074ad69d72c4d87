#pragma once

#include <algorithm>
#include <string_view>

namespace keyrail::core {

// Not <cctype>, whose answers depend on the host's locale.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr bool is_identifier_char(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

constexpr bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) &&
         std::all_of(text.begin(), text.end(), is_identifier_char);
}

}  // namespace keyrail::core
