// Builds messages without the weight of iostreams.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace keyrail {

// Overload `append` beside a type to make it printable.
void append(std::string& out, std::string_view piece);
void append(std::string& out, double number);
/// As "[2, 3]".
void append(std::string& out, std::span<const int64_t> numbers);
/// As "a, b".
void append(std::string& out, std::span<const std::string> items);

template <std::integral T>
void append(std::string& out, T number) {
  if constexpr (std::same_as<T, bool>) {
    out += number ? "True" : "False";
  } else if constexpr (std::same_as<T, char>) {
    out += number;
  } else {
    out += std::to_string(number);
  }
}

/// The pieces, joined: `text("expected ", sizes, " of ", dtype)`.
template <class... Pieces>
std::string text(const Pieces&... pieces) {
  std::string out;
  (append(out, pieces), ...);
  return out;
}

/// Text from a file or a user, made safe for one line of a terminal: control characters and bytes
/// that are not UTF-8 become escapes.
std::string printable(std::string_view raw);

}  // namespace keyrail
