// Strings are bytes, and only ASCII has case. Where TorchScript differs from Python, it is
// followed: models were tested against it.
#include "table.hpp"

#include <algorithm>
#include <charconv>

namespace keyrail::script {
namespace {

using Args = const Arguments&;
using View = std::string_view;
constexpr size_t npos = View::npos;

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_alpha(char c) { return is_lower(c) || is_upper(c); }
bool is_alnum(char c) { return is_alpha(c) || is_digit(c); }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_printable(char c) { return c >= ' ' && c <= '~'; }
char with_case(char c, bool upper) {
  return is_alpha(c) && is_upper(c) != upper ? static_cast<char>(c ^ ('a' - 'A')) : c;
}

template <bool (*test)(char)>
Datum all_are(Args a) {
  return !a[0].string().empty() && std::ranges::all_of(a[0].string(), test);
}

template <bool (*wanted)(char), bool (*other)(char)>
Datum has_one_case(Args a) {
  return std::ranges::any_of(a[0].string(), wanted) && std::ranges::none_of(a[0].string(), other);
}

enum class Case { lower, upper, swapped, capital, title };

template <Case style>
Datum recase(Args a) {
  std::string out = a[0].string();
  for (size_t i = 0; i < out.size(); ++i) {
    const bool starts_word = i == 0 || (style == Case::title && !is_alpha(out[i - 1]));
    out[i] = with_case(out[i], style == Case::upper || (style >= Case::capital && starts_word) ||
                                   (style == Case::swapped && is_lower(out[i])));
  }
  return out;
}

Datum is_title(Args a) {
  return std::ranges::any_of(a[0].string(), is_alpha) && equal(recase<Case::title>(a), a[0]);
}

/// The part of argument 0 between arguments 2 and 3. An end of -1 is the end of the string.
struct Window {
  explicit Window(Args a) : wanted(a[1].string()) {
    const View whole = a[0].string();
    const auto size = static_cast<int64_t>(whole.size());
    const int64_t from = a[2].integer();
    const int64_t to = a[3].integer();
    start = from < 0 ? std::max<int64_t>(0, from + size) : from;
    const int64_t end = to < 0 ? std::max<int64_t>(0, to + size + 1) : std::min(to, size);
    exists = start <= end;
    part = exists ? whole.substr(start, end - start) : View();
  }

  View wanted;
  View part;
  int64_t start;
  bool exists;
};

template <bool from_right, bool must_find>
Datum find(Args a) {
  const Window window(a);
  const size_t at = from_right ? window.part.rfind(window.wanted) : window.part.find(window.wanted);
  if (at != npos && window.exists) {
    return window.start + static_cast<int64_t>(at);
  }
  if (must_find) {
    fail(ErrorKind::value, "substring not found: '", printable(window.wanted), "'");
  }
  return -1;
}

Datum count(Args a) {
  const Window window(a);
  int64_t found = 0;
  for (size_t at = 0; window.exists && (at = window.part.find(window.wanted, at)) != npos;
       ++found) {
    at += std::max<size_t>(window.wanted.size(), 1);
  }
  return found;
}

template <bool at_end>
Datum has_affix(Args a) {
  const Window window(a);
  return window.exists &&
         (at_end ? window.part.ends_with(window.wanted) : window.part.starts_with(window.wanted));
}

template <bool left, bool right>
Datum strip(Args a) {
  const View unwanted = a[1].is_none() ? View(" \n\t\f\v") : a[1].string();
  View rest = a[0].string();
  rest.remove_prefix(left ? std::min(rest.find_first_not_of(unwanted), rest.size()) : 0);
  return rest.substr(0, right ? rest.find_last_not_of(unwanted) + 1 : npos);
}

Data split_at_spaces(View string) {
  Data words;
  for (const auto* at = string.begin();
       (at = std::find_if_not(at, string.end(), is_space)) != string.end();) {
    const auto* start = std::exchange(at, std::find_if(at, string.end(), is_space));
    words.emplace_back(View(start, at));
  }
  return words;
}

template <bool from_right>
Datum split(Args a) {
  View rest = a[0].string();
  if (a[1].is_none()) {
    return Datum::new_list(split_at_spaces(rest));
  }
  const View separator = a[1].string();
  if (separator.empty()) {
    fail(ErrorKind::value, "empty separator");
  }
  Data pieces;
  while (static_cast<int64_t>(pieces.size()) != a[2].integer()) {
    const size_t at = from_right ? rest.rfind(separator) : rest.find(separator);
    if (at == npos) {
      break;
    }
    const View before = rest.substr(0, at);
    const View after = rest.substr(at + separator.size());
    pieces.emplace_back(from_right ? after : before);
    rest = from_right ? before : after;
  }
  pieces.emplace_back(rest);
  if (from_right) {
    std::ranges::reverse(pieces);
  }
  return Datum::new_list(std::move(pieces));
}

Datum split_lines(Args a) {
  Data lines;
  for (View rest = a[0].string(); !rest.empty();) {
    const size_t end = std::min(rest.find_first_of("\n\r\v\f\x1c\x1d\x1e"), rest.size());
    const size_t next = std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size());
    lines.emplace_back(rest.substr(0, a[1].boolean() ? next : end));
    rest.remove_prefix(next);
  }
  return Datum::new_list(std::move(lines));
}

template <bool from_right>
Datum partition(Args a) {
  const View whole = a[0].string();
  const View separator = a[1].string();
  const size_t at = from_right ? whole.rfind(separator) : whole.find(separator);
  if (at == npos) {
    return Datum::new_tuple(from_right ? Data{"", "", a[0]} : Data{a[0], "", ""});
  }
  return Datum::new_tuple({whole.substr(0, at), a[1], whole.substr(at + separator.size())});
}

Datum replace(Args a) {
  const View whole = a[0].string();
  const View old = a[1].string();
  std::string out;
  size_t done = 0;
  size_t at = whole.find(old);
  for (int64_t count = 0; at != npos && count != a[3].integer(); ++count) {
    checked_length(out.append(whole.substr(done, at - done)).append(a[2].string()).size());
    done = at + old.size();
    at = whole.find(old, done + (old.empty() ? 1 : 0));
  }
  return out.append(whole.substr(done));
}

Datum join(Args a) {
  std::string out;
  View separator;
  for (const Datum& item : a[1].items()) {
    checked_length(
        out.append(std::exchange(separator, a[0].string())).append(item.string()).size());
  }
  return out;
}

enum class Align { left, centre, right };

template <Align align>
Datum pad(Args a) {
  const View fill = a.size() > 2 ? View(a[2].string()) : "0";
  if (fill.size() != 1) {
    fail(ErrorKind::type, "the fill character must be exactly one character long");
  }
  const size_t width = checked_length(std::max<int64_t>(a[1].integer(), 0));
  const size_t missing = width - std::min(width, a[0].string().size());
  size_t before = align == Align::right ? missing : 0;
  if (align == Align::centre) {
    before = missing / 2 + (missing & width & 1U);
  }
  return std::string(before, fill[0]).append(a[0].string()).append(missing - before, fill[0]);
}

Datum expand_tabs(Args a) {
  const size_t stop = checked_length(std::max<int64_t>(a[1].integer(), 0));
  std::string out;
  for (const char c : a[0].string()) {
    if (c != '\t') {
      out += c;
    } else if (stop > 0) {
      checked_length(out.append(stop - out.size() % stop, ' ').size());
    }
  }
  return out;
}

Datum slice(Args a) {
  const Slice picked(a, a[0].string().size());
  std::string out(picked.count, '\0');
  for (int64_t i = 0; i < picked.count; ++i) {
    out[i] = a[0].string()[picked[i]];
  }
  return out;
}

Datum character_at(Args a) {
  return std::string(1, a[0].string()[wrap_index(a[1].integer(), a[0].string().size(), "string")]);
}

Datum characters(Args a) {
  Data items(a[0].string().size());
  std::ranges::transform(a[0].string(), items.begin(), [](char c) { return std::string(1, c); });
  return Datum::new_list(std::move(items));
}

Datum concatenate(Args a) {
  checked_length(a[0].string().size() + a[1].string().size());
  return a[0].string() + a[1].string();
}

Datum byte_of(Args a) {
  if (a[0].string().size() != 1) {
    fail(ErrorKind::value, "ord() takes one byte, got ", a[0].string().size());
  }
  return static_cast<int64_t>(static_cast<unsigned char>(a[0].string()[0]));
}

Datum byte_string(int64_t code) {
  if (code < 0 || code > UINT8_MAX) {
    fail(ErrorKind::value, "a character is one byte, from 0 to 255, got ", code);
  }
  return std::string(1, static_cast<char>(code));
}

template <int base, char letter>
Datum in_base(Args a) {
  const int64_t number = a[0].integer();
  char digits[72];
  const View written(digits, std::to_chars(digits, std::end(digits), number, base).ptr);
  return text(number < 0 ? "-0" : "0", letter, written.substr(number < 0 ? 1 : 0));
}

// Only "{}" is a field.
Datum format(Args a) {
  View rest = a[0].string();
  std::string out;
  for (size_t next = 1, at = 0; (at = rest.find("{}")) != npos; ++next) {
    if (next == a.size()) {
      fail(ErrorKind::value, "too few arguments for the format '", printable(a[0].string()), "'");
    }
    checked_length(out.append(rest.substr(0, at)).append(to_text(a[next])).size());
    rest.remove_prefix(at + 2);
  }
  return out.append(rest);
}

std::string converted(char conversion, const Datum& value) {
  const char letter = with_case(conversion, false);
  if (conversion == 's' || (conversion == 'c' && value.is(Kind::string))) {
    return to_text(value);
  }
  if (conversion == 'c') {
    return byte_string(value.integer()).string();
  }
  if (conversion == 'd' || conversion == 'i') {
    return text(value.is(Kind::real) ? to_integer(value.real()) : value.number().to<int64_t>());
  }
  if (letter != 'e' && letter != 'f') {
    fail(ErrorKind::value, "the format %", printable({&conversion, 1}),
         " is not one of %s, %c, %d, %i, %e, %E, %f and %F");
  }
  char digits[320];
  const auto style = letter == 'e' ? std::chars_format::scientific : std::chars_format::fixed;
  // TorchScript rounds to a float32 first.
  char* end = std::to_chars(digits, std::end(digits), value.number().to<float>(), style, 6).ptr;
  std::transform(digits, end, digits, [&](char c) { return with_case(c, conversion == 'E'); });
  return {digits, end};
}

Datum percent_format(Args a) {
  const Data values = a[1].is(Kind::tuple) ? a[1].items() : Data{a[1]};
  View rest = a[0].string();
  std::string out;
  size_t next = 0;
  for (size_t at = 0; (at = rest.find('%')) != npos; rest.remove_prefix(at + 2)) {
    if (at + 1 == rest.size() || (rest[at + 1] != '%' && next == values.size())) {
      fail(ErrorKind::value, "too few arguments for the format '", printable(a[0].string()), "'");
    }
    out += rest.substr(0, at);
    out += rest[at + 1] == '%' ? "%" : converted(rest[at + 1], values[next++]);
    checked_length(out.size());
  }
  if (next != values.size()) {
    fail(ErrorKind::value, "too many arguments for the format '", printable(a[0].string()), "'");
  }
  return out.append(rest);
}

constexpr View test = "(self: str) -> bool";
constexpr View change = "(self: str) -> str";
constexpr View search = "(self: str, substr: str, start: int = 0, end: int = -1) -> int";
constexpr View affix = "(self: str, substr: str, start: int = 0, end: int = -1) -> bool";
constexpr View trim = "(self: str, chars: Optional[str] = None) -> str";
constexpr View cut = "(self: str, separator: str) -> Tuple[str, str, str]";
constexpr View widen = "(self: str, width: int, fillchar: str = ' ') -> str";
constexpr View of_int = "(i: int) -> str";

constexpr Builtin table[] = {
    {"aten::str", "(elem: Any) -> str", [](Args a) -> Datum { return to_text(a[0]); }},
    {"aten::format", "(self: str, *values: Any) -> str", format},
    {"aten::percentFormat", "(self: str, values: Any) -> str", percent_format},
    {"aten::ord", "(string: str) -> int", byte_of},
    {"aten::chr", of_int, [](Args a) { return byte_string(a[0].integer()); }},
    {"aten::bin", of_int, in_base<2, 'b'>},
    {"aten::oct", of_int, in_base<8, 'o'>},
    {"aten::hex", of_int, in_base<16, 'x'>},

    {"aten::len.str", "(s: str) -> int", [](Args a) -> Datum { return a[0].string().size(); }},
    {"aten::add.str", "(a: str, b: str) -> str", concatenate},
    {"aten::__getitem__.str", "(s: str, index: int) -> str", character_at},
    {"aten::slice.str",
     "(string: str, start: Optional[int] = None, end: Optional[int] = None, step: int = 1) -> str",
     slice},
    {"aten::__contains__.str", "(s: str, part: str) -> bool",
     [](Args a) -> Datum { return a[0].string().find(a[1].string()) != npos; }},
    {"aten::list.str", "(t: str) -> List[str]", characters},

    {"aten::isalpha", test, all_are<is_alpha>},
    {"aten::isalnum", test, all_are<is_alnum>},
    {"aten::isdigit", test, all_are<is_digit>},
    {"aten::isdecimal", test, all_are<is_digit>},
    {"aten::isnumeric", test, all_are<is_digit>},
    {"aten::isspace", test, all_are<is_space>},
    {"aten::islower", test, has_one_case<is_lower, is_upper>},
    {"aten::isupper", test, has_one_case<is_upper, is_lower>},
    {"aten::istitle", test, is_title},
    {"aten::isprintable", test,
     [](Args a) -> Datum { return std::ranges::all_of(a[0].string(), is_printable); }},
    {"aten::isidentifier", test,
     [](Args a) -> Datum { return all_are<is_alnum>(a).boolean() && is_alpha(a[0].string()[0]); }},

    {"aten::lower", change, recase<Case::lower>},
    {"aten::upper", change, recase<Case::upper>},
    {"aten::swapcase", change, recase<Case::swapped>},
    {"aten::capitalize", change, recase<Case::capital>},
    {"aten::title", change, recase<Case::title>},

    {"aten::find", search, find<false, false>},
    {"aten::rfind", search, find<true, false>},
    {"aten::index.str", search, find<false, true>},
    {"aten::rindex", search, find<true, true>},
    {"aten::count.str", search, count},
    {"aten::startswith", affix, has_affix<false>},
    {"aten::endswith", affix, has_affix<true>},

    {"aten::strip", trim, strip<true, true>},
    {"aten::lstrip", trim, strip<true, false>},
    {"aten::rstrip", trim, strip<false, true>},
    {"aten::split", "(self: str, separator: Optional[str] = None, max: int = -1) -> List[str]",
     split<false>},
    {"aten::rsplit", "(self: str, separator: str = ' ', max: int = -1) -> List[str]", split<true>},
    {"aten::splitlines", "(self: str, keepends: bool = False) -> List[str]", split_lines},
    {"aten::partition", cut, partition<false>},
    {"aten::rpartition", cut, partition<true>},
    {"aten::replace", "(self: str, old: str, new: str, max: int = -1) -> str", replace},
    {"aten::join", "(self: str, values: List[str]) -> str", join},

    {"aten::ljust", widen, pad<Align::left>},
    {"aten::center", widen, pad<Align::centre>},
    {"aten::rjust", widen, pad<Align::right>},
    {"aten::zfill", "(self: str, width: int) -> str", pad<Align::right>},
    {"aten::expandtabs", "(self: str, tabsize: int = 8) -> str", expand_tabs},
};

}  // namespace

std::span<const Builtin> string_builtins() { return table; }

}  // namespace keyrail::script
