#include "literal.hpp"

#include <algorithm>
#include <charconv>

namespace keyrail::cli {
namespace {

// Whether all of `digits` is one number. Fails if it is one, but too large.
template <class Number, class Format>
bool read_number(const std::string& digits, Format format, Number& number) {
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, number, format);
  if (end == last && error == std::errc::result_out_of_range) {
    fail(ErrorKind::value, "the number ", digits, " does not fit in 64 bits");
  }
  return end == last && error == std::errc();
}

int base_of(std::string_view digits) {
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    return 16;
  }
  if (digits.starts_with("0o")) {
    return 8;
  }
  return digits.starts_with("0b") ? 2 : 10;
}

std::optional<Value> parse_number(std::string_view word) {
  const std::string sign = word.starts_with('-') ? "-" : "";
  word.remove_prefix(word.starts_with('-') || word.starts_with('+') ? 1 : 0);
  const int base = base_of(word);
  word.remove_prefix(base == 10 ? 0 : 2);
  if (word.empty() || word.find_first_of("-+_") == 0 || word.ends_with('_')) {
    return std::nullopt;
  }
  std::string digits = text(sign, word);
  std::erase(digits, '_');

  if (int64_t integer = 0; read_number(digits, base, integer)) {
    return integer;
  }
  if (double real = 0; base == 10 && read_number(digits, std::chars_format::general, real)) {
    return real;
  }
  return std::nullopt;
}

std::optional<Value> parse_word(std::string_view word) {
  if (word == "None") {
    return Value();
  }
  if (word == "True" || word == "False") {
    return word == "True";
  }
  return parse_number(word);
}

class LiteralParser {
 public:
  explicit LiteralParser(std::string_view source) : rest_(source) {}

  std::optional<Value> parse() {
    const std::optional<Value> parsed = value(0);
    skip_spaces();
    return rest_.empty() ? parsed : std::nullopt;
  }

 private:
  static constexpr int max_depth = 100;

  std::optional<Value> value(int depth) {
    if (accept('(')) {
      return items(')', depth);
    }
    if (accept('[')) {
      return items(']', depth);
    }
    if (accept('{')) {
      return items('}', depth);
    }
    if (accept('\'')) {
      return string('\'');
    }
    if (accept('"')) {
      return string('"');
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" ,:)]}"));
    rest_.remove_prefix(word.size());
    return parse_word(word);
  }

  std::optional<Value> entry(int depth) {
    const std::optional<Value> key = value(depth);
    const std::optional<Value> item = key && accept(':') ? value(depth) : std::nullopt;
    if (!key || !item) {
      return std::nullopt;
    }
    return list_of(std::array{*key, *item});
  }

  std::optional<Value> items(char end, int depth) {
    std::vector<Value> found;
    for (bool may_follow = true; !accept(end); may_follow = accept(',')) {
      if (!may_follow || depth == max_depth) {
        return std::nullopt;
      }
      std::optional<Value> item = end == '}' ? entry(depth + 1) : value(depth + 1);
      if (!item) {
        return std::nullopt;
      }
      found.push_back(std::move(*item));
    }
    return list_of(found);
  }

  // Escapes by number are not read.
  std::optional<Value> string(char quote) {
    constexpr std::string_view escapes = "\\'\"nrt";
    constexpr std::string_view escaped = "\\'\"\n\r\t";
    std::string content;
    while (!rest_.empty() && rest_.front() != quote) {
      const bool is_escape = rest_.front() == '\\' && rest_.size() > 1;
      if (is_escape && escapes.find(rest_[1]) == std::string_view::npos) {
        return std::nullopt;
      }
      content += is_escape ? escaped[escapes.find(rest_[1])] : rest_.front();
      rest_.remove_prefix(is_escape ? 2 : 1);
    }
    return accept(quote) ? std::optional<Value>(content) : std::nullopt;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  bool accept(char token) {
    skip_spaces();
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  std::string_view rest_;
};

}  // namespace

std::optional<Value> parse_nested_literal(std::string_view word) {
  return LiteralParser(word).parse();
}

std::optional<std::vector<Value>> parse_literal(std::string_view word) {
  const std::optional<Value> value = parse_nested_literal(word);
  return value ? std::optional(leaves_of(*value)) : std::nullopt;
}

Value list_of(std::span<const Value> items) {
  return List<kr_value>(std::span(reinterpret_cast<const kr_value*>(items.data()), items.size()));
}

std::vector<Value> leaves_of(const Value& value) {
  if (value.kind() != KR_KIND_LIST) {
    return {value};
  }
  std::vector<Value> leaves;
  for (const kr_value& item : value.as<List<kr_value>>()) {
    std::ranges::move(leaves_of(item), std::back_inserter(leaves));
  }
  return leaves;
}

}  // namespace keyrail::cli
