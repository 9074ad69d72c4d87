#include <keyrail/text.hpp>

#include <array>
#include <charconv>

namespace keyrail {
namespace {

// The length of the character that starts `text`, or 0 for a control character or broken UTF-8.
size_t printable_length(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) {
    return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
  }
  if (byte(0) < 0xc2 || byte(0) > 0xf4) {
    return 0;
  }
  const size_t length = 2 + (byte(0) >= 0xe0 ? 1 : 0) + (byte(0) >= 0xf0 ? 1 : 0);
  if (text.size() < length) {
    return 0;
  }
  uint32_t code = byte(0) & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) {
      return 0;
    }
    code = code << 6 | (byte(i) & 0x3fU);
  }
  constexpr std::array<uint32_t, 5> least = {0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

template <class Item>
void append_joined(std::string& out, std::span<const Item> items) {
  std::string_view separator;
  for (const Item& item : items) {
    out += separator;
    append(out, item);
    separator = ", ";
  }
}

}  // namespace

void append(std::string& out, std::string_view piece) { out += piece; }

void append(std::string& out, double number) {
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), number).ptr;
  const std::string_view digits(buffer.data(), end);
  out += digits;
  if (digits.find_first_not_of("-0123456789") == std::string_view::npos) {
    out += ".0";
  }
}

void append(std::string& out, std::span<const int64_t> numbers) {
  out += '[';
  append_joined(out, numbers);
  out += ']';
}

void append(std::string& out, std::span<const std::string> items) { append_joined(out, items); }

std::string printable(std::string_view raw) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out;
  while (!raw.empty()) {
    const size_t length = printable_length(raw);
    if (length > 0) {
      out += raw.substr(0, length);
    } else {
      const auto byte = static_cast<unsigned char>(raw.front());
      out += {'\\', 'x', hex[byte >> 4], hex[byte & 0xfU]};
    }
    raw.remove_prefix(length > 0 ? length : 1);
  }
  return out;
}

}  // namespace keyrail
