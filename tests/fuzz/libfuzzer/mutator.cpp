#include "mutator.hpp"

#include "inputs.hpp"

#include <algorithm>
#include <charconv>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace keyrail::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;
constexpr size_t npos = std::string_view::npos;

/// `piece` is a view of `input`.
void replace(std::string& input, std::string_view piece, std::string_view with) {
  input.replace(piece.data() - input.data(), piece.size(), std::string(with));
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

/// Names and numbers.
Pieces words_in(std::string_view input) {
  Pieces words;
  for (size_t start = 0, end = 0; start < input.size(); start = ++end) {
    while (end < input.size() && (is_letter(input[end]) || is_digit(input[end]))) {
      ++end;
    }
    if (end > start) {
      words.push_back(input.substr(start, end - start));
    }
  }
  return words;
}

/// What stands between brackets and commas, at every depth.
Pieces operands_in(std::string_view input) {
  Pieces operands;
  std::vector<size_t> starts;
  for (size_t at = 0; at < input.size(); ++at) {
    const char c = input[at];
    if ((c == ',' || c == ')' || c == ']' || c == '}') && !starts.empty()) {
      operands.push_back(input.substr(starts.back(), at - starts.back()));
      starts.pop_back();
      if (c == ',') {
        starts.push_back(at + 1);
      }
    } else if (c == '(' || c == '[' || c == '{') {
      starts.push_back(at + 1);
    }
  }
  return operands;
}

size_t indent_of(std::string_view lines) {
  return std::min(lines.find_first_not_of(' '), lines.size());
}

/// The line around `at`, with the block that it opens.
std::string_view statement_at(std::string_view input, size_t at) {
  input.remove_prefix(input.substr(0, at).rfind('\n') + 1);
  size_t end = input.find('\n');
  while (end != npos && indent_of(input.substr(end + 1)) > indent_of(input)) {
    end = input.find('\n', end + 1);
  }
  return input.substr(0, end == npos ? npos : end + 1);
}

std::string indented(std::string_view statement, size_t indent) {
  std::string moved;
  for (const std::string& line : split(statement, '\n')) {
    moved += std::string(indent, ' ') + line.substr(std::min(indent_of(statement), line.size()));
    moved += '\n';
  }
  return moved;
}

struct JsonValue {
  std::string_view text;
  /// With its key, if it is in an object.
  std::string_view entry;
  /// That of the nearest object. Values with the same key and `array_depth` are of a kind.
  std::string_view key;
  size_t array_depth;
};

/// Every value, at any depth. Passes over what is not JSON.
std::vector<JsonValue> values_in(std::string_view json) {
  struct Level {
    size_t start;
    size_t entry_start;
    std::string_view key;
    size_t array_depth;
  };
  std::vector<JsonValue> values;
  std::vector<Level> open = {{0, npos, "", 0}};
  const auto add = [&](size_t start, size_t end) {
    const Level& level = open.back();
    const size_t entry_start = std::min(level.entry_start, start);
    values.push_back({json.substr(start, end - start), json.substr(entry_start, end - entry_start),
                      level.key, level.array_depth});
  };
  for (size_t at = 0; at < json.size();) {
    const size_t start = at;
    const char c = json[at++];
    if (c == '{' || c == '[') {
      open.push_back({start, npos, open.back().key, c == '[' ? open.back().array_depth + 1 : 0});
    } else if ((c == '}' || c == ']') && open.size() > 1) {
      const size_t first = open.back().start;
      open.pop_back();
      add(first, at);
    } else if (c == '"') {
      while (at < json.size() && json[at] != '"') {
        at += json[at] == '\\' ? 2 : 1;
      }
      if (++at < json.size() && json[at] == ':') {
        open.back().key = json.substr(start, at - start);
        open.back().entry_start = start;
      } else {
        add(start, at);
      }
    } else if (c == '-' || is_digit(c) || is_letter(c)) {
      at = json.find_first_of(",]} \n", at);
      add(start, at);
    }
  }
  return values;
}

void erase_entry(std::string& json, std::string_view entry) {
  size_t start = entry.data() - json.data();
  size_t end = start + entry.size();
  if (end < json.size() && json[end] == ',') {
    ++end;
  } else if (const size_t comma = json.find_last_not_of(" \n", start - 1);
             start > 0 && comma != npos && json[comma] == ',') {
    start = comma;
  }
  json.erase(start, end - start);
}

Shape shape_of(const Member& member) {
  return member.name.ends_with(".json") ? Shape::json
         : member.name.ends_with(".py") ? Shape::python
                                        : Shape::bytes;
}

}  // namespace

void Mutator::mutate(Shape shape, std::string& input, std::string_view donor) {
  if (input.empty() || donor.empty()) {
    return mutate_bytes(input);
  }
  switch (shape) {
    case Shape::bytes:
      return mutate_bytes(input);
    case Shape::words:
      return one_in(2) ? mutate_bytes(input) : mutate_word(input, donor);
    case Shape::json:
      return one_in(12) ? mutate_bytes(input) : mutate_json(input, donor);
    case Shape::python:
      return one_in(8) ? mutate_bytes(input) : mutate_python(input, donor);
    case Shape::members:
      return mutate_member(input, donor);
    case Shape::safetensors: {
      if (one_in(4)) {
        return mutate_bytes(input);
      }
      auto parts = SafetensorsParts::of(input);
      mutate(Shape::json, parts.header, SafetensorsParts::of(donor).header);
      input = parts.joined();
    }
  }
}

void Mutator::mutate_bytes(std::string& input) {
  const size_t size = input.size();
  input.resize(size + 64);
  input.resize(LLVMFuzzerMutate(input.data(), size, input.size()));
}

std::string Mutator::number_near(std::string_view digits) {
  constexpr std::string_view edges[] = {"0",
                                        "1",
                                        "-1",
                                        "2",
                                        "-2",
                                        "3",
                                        "63",
                                        "64",
                                        "65",
                                        "255",
                                        "1000",
                                        "65536",
                                        "2147483647",
                                        "2147483648",
                                        "4294967295",
                                        "4294967296",
                                        "4611686018427387904",
                                        "9223372036854775807",
                                        "-9223372036854775807",
                                        "-9223372036854775808",
                                        "18446744073709551615",
                                        "0.5",
                                        "1e308"};
  int32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (one_in(2)) {
    return std::string(pick(edges));
  }
  return std::to_string(one_in(2) ? number + int64_t{one_in(2) ? 1 : -1} : int64_t(below(16)));
}

void Mutator::mutate_word(std::string& input, std::string_view donor) {
  const Pieces words = words_in(input);
  if (words.empty()) {
    return mutate_bytes(input);
  }
  const std::string_view word = pick(words);
  const Pieces others = one_in(2) ? words_in(donor) : words;
  if (is_digit(word[0]) || one_in(12)) {
    replace(input, word, number_near(word));
  } else {
    replace(input, word, others.empty() || one_in(3) ? pick(words_) : pick(others));
  }
}

void Mutator::mutate_json(std::string& input, std::string_view donor) {
  const std::vector<JsonValue> values = values_in(input);
  std::vector<JsonValue> others = one_in(2) ? values_in(donor) : values;
  if (values.empty() || others.empty()) {
    return mutate_bytes(input);
  }
  const JsonValue& value = pick(values);
  const JsonValue stranger = pick(others);
  std::erase_if(others, [&](const JsonValue& other) {
    return other.key != value.key || other.array_depth != value.array_depth;
  });
  const JsonValue& peer = others.empty() ? stranger : pick(others);

  const char first = value.text[0];
  if ((first == '-' || is_digit(first)) && !one_in(3)) {
    return replace(input, value.text, number_near(value.text));
  }
  if (first == '"' && value.text.size() >= 2 && one_in(2)) {
    // Formulas, guards and the nesting of arguments are languages within strings.
    const std::string_view inside = value.text.substr(1, value.text.size() - 2);
    std::string content(inside);
    mutate(Shape::python, content, peer.text.substr(1));
    return replace(input, inside, one_in(4) ? pick(words_) : content);
  }
  switch (below(10)) {
    case 0:
    case 1:
      return erase_entry(input, value.entry);
    case 2:
    case 3:
      return replace(input, value.entry.substr(0, 0), std::string(peer.entry) + ",");
    case 4: {
      constexpr std::string_view empty[] = {"null", "[]", "{}", "\"\"", "true", "false", "0"};
      return replace(input, value.text, one_in(2) ? pick(empty) : stranger.text);
    }
    case 5:
      if (value.array_depth == 0) {
        const std::string entry = '"' + pick(words_) + "\":" + std::string(value.text);
        return replace(input, value.entry,
                       one_in(2) ? entry : std::string(value.entry) + "," + entry);
      }
      [[fallthrough]];
    default:
      return replace(input, value.text, peer.text);
  }
}

void Mutator::mutate_python(std::string& input, std::string_view donor) {
  const std::string_view source = one_in(2) ? donor : input;
  const std::string_view statement = statement_at(input, below(input.size()));
  const std::string other =
      indented(statement_at(source, below(source.size())), indent_of(statement));
  const Pieces operands = operands_in(input);
  const Pieces other_operands = operands_in(source);

  const size_t choice = below(12);
  if (choice < 2) {
    replace(input, statement.substr(0, 0), other);
  } else if (choice == 2) {
    replace(input, statement, one_in(2) ? other : "");
  } else if (choice < 7 && !operands.empty() && !other_operands.empty()) {
    constexpr std::string_view joints[] = {", ",   ", ",    " + ",  " - ",  " * ", " // ",
                                           " % ",  " ** ",  " << ", " == ", " < ", " in ",
                                           " is ", " and ", ":",    "."};
    const std::string_view operand = pick(operands);
    const std::string kept = choice < 5 ? "" : std::string(operand) + std::string(pick(joints));
    replace(input, operand, one_in(10) ? "" : kept + std::string(pick(other_operands)));
  } else {
    mutate_word(input, donor);
  }
}

void Mutator::mutate_member(std::string& input, std::string_view donor) {
  std::vector<Member> members = split_members(input);
  const std::vector<Member> others = split_members(donor);
  if (members.empty() || others.empty()) {
    return mutate_bytes(input);
  }
  // Mostly the members that are parsed, and the larger of them more often.
  std::vector<double> weights;
  weights.reserve(members.size());
  for (const Member& member : members) {
    const bool is_parsed = shape_of(member) != Shape::bytes || member.name.ends_with(".pkl");
    weights.push_back(is_parsed ? 100 + static_cast<double>(member.content.size()) : 10);
  }
  const size_t chosen = std::discrete_distribution<size_t>(weights.begin(), weights.end())(random_);
  Member& member = members[chosen];
  if (one_in(100)) {
    member = pick(others);
  } else {
    const std::string_view namesake = content_named(others, member.name);
    mutate(shape_of(member), member.content, namesake.empty() ? pick(others).content : namesake);
  }
  input = join_members(members);
}

}  // namespace keyrail::fuzz
