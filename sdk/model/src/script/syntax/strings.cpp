// String literals: prefixes, escapes, and the fields of f-strings.
#include "grammar.hpp"

#include <charconv>

namespace keyrail::script {
namespace {

bool has_any(std::string_view prefix, std::string_view letters) {
  return prefix.find_first_of(letters) != std::string_view::npos;
}

void append_utf8(std::string& out, uint32_t code) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(leads[extra] | code >> (6 * extra));
  for (int left = extra - 1; left >= 0; --left) {
    out += static_cast<char>(0x80 | ((code >> (6 * left)) & 0x3f));
  }
}

}  // namespace

struct Parser::Quoting {
  Range opening;
  std::string_view quotes;
  bool raw;
  bool bytes;
  bool fields;
};

Tree Parser::strings() {
  const Mark start = mark();
  const bool bytes = has_any(token_.text, "bB");
  bool fields = false;
  std::string text;
  while (at(TokenKind::quote)) {
    const std::string_view opening = token_.text;
    const Quoting quoting{range_of(token_), opening.substr(opening.find_first_of("'\"")),
                          has_any(opening, "rR"), has_any(opening, "bB"), has_any(opening, "fF")};
    if (quoting.bytes != bytes) {
      fail_at(quoting.opening, "bytes and a string cannot be joined");
    }
    fields |= quoting.fields;
    const uint32_t brackets = lexer_.brackets();
    const uint32_t end = string_text(quoting, token_.end(), false, text);
    lexer_.resume(end, brackets);
    previous_end_ = end;
    token_ = lexer_.next();
  }
  if (!fields) {
    return finish(bytes ? Syntax::bytes : Syntax::string, start, keep(text));
  }
  add_text(range_from(start.begin), text);
  return finish(Syntax::f_string, start);
}

void Parser::add_text(const Range& range, std::string& text) {
  if (!text.empty()) {
    add({Syntax::string, 0, range, keep(text)});
    text.clear();
  }
}

/// Reads to the closing quotes, or to the brace that ends a specification, and says what is next.
/// Text gathers in `text` until a field has to be added after it.
uint32_t Parser::string_text(const Quoting& quoting, uint32_t position, bool specification,
                             std::string& text) {
  const std::string_view input = lexer_.input();
  for (;;) {
    if (position >= input.size() || (input[position] == '\n' && quoting.quotes.size() == 1)) {
      fail_at(quoting.opening, "this string never ends");
    }
    const std::string_view rest = input.substr(position);
    const char c = rest[0];
    if (c == quoting.quotes[0] && rest.starts_with(quoting.quotes) && !specification) {
      return position + static_cast<uint32_t>(quoting.quotes.size());
    }
    if (c == '\\') {
      position = escape(quoting, position, text);
    } else if (!quoting.fields || (c != '{' && c != '}')) {
      text.append(rest.starts_with("\r\n") ? 0 : 1, c);
      ++position;
    } else if (!specification && rest.size() > 1 && rest[1] == c) {
      text += c;
      position += 2;
    } else if (c == '{') {
      position = field(quoting, position, text);
    } else if (specification) {
      return position + 1;
    } else {
      fail_at({&storage_.source, position, position + 1}, "write }} for a brace in an f-string");
    }
  }
}

uint32_t Parser::escape(const Quoting& quoting, uint32_t position, std::string& text) const {
  const std::string_view rest = lexer_.input().substr(position + 1);
  const char c = rest.empty() ? '\0' : rest[0];
  const Range where{&storage_.source, position, position + 1};
  if (rest.empty() || (quoting.fields && (c == '{' || c == '}'))) {
    text += '\\';
    return position + 1;
  }
  if (quoting.raw) {
    text += {'\\', c};
    return position + 2;
  }
  if (c == '\n' || rest.starts_with("\r\n")) {
    return position + (c == '\n' ? 2 : 3);
  }
  if (const size_t found = std::string_view("\\'\"abfnrtv").find(c); found != std::string::npos) {
    text += "\\'\"\a\b\f\n\r\t\v"[found];
    return position + 2;
  }
  if (c == 'N' && !quoting.bytes) {
    fail_at(where, "characters cannot be given by name: write the character, or its \\u escape");
  }
  const bool octal = c >= '0' && c <= '7';
  const bool unicode = !quoting.bytes && (c == 'u' || c == 'U');
  if (!octal && !unicode && c != 'x') {
    text += {'\\', c};
    return position + 2;
  }
  const size_t length = octal ? 3 : c == 'x' ? 2 : c == 'u' ? 4 : 8;
  const std::string_view digits = rest.substr(octal ? 0 : 1, length);
  uint32_t code = 0;
  const char* stop =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, octal ? 8 : 16).ptr;
  if ((!octal && stop != digits.data() + length) || code > 0x10ffff) {
    fail_at(where, "this escape needs ", length, " hexadecimal digits that number a character");
  }
  if (quoting.bytes || (input_ == Input::archive_code && !unicode)) {
    text += static_cast<char>(code);
  } else {
    append_utf8(text, code);
  }
  return static_cast<uint32_t>(stop - lexer_.input().data());
}

/// From the opening brace. The token in hand is never one past the field, where text follows.
uint32_t Parser::field(const Quoting& quoting, uint32_t position, std::string& text) {
  const Nested nested(*this);
  const std::string_view input = lexer_.input();
  lexer_.resume(position + 1, 1);
  token_ = lexer_.next();
  // Without brackets of its own, `:=` here is a specification that starts with `=`.
  const Tree value = at("yield") ? expressions() : sequence(&Parser::expression);
  const bool echoes = accept("=");
  if (echoes) {
    text += input.substr(position + 1, token_.begin - position - 1);
  }
  add_text(quoting.opening, text);

  std::string_view conversion = echoes && at("}") ? "r" : "";
  if (accept("!")) {
    if (!at("r") && !at("s") && !at("a")) {
      unexpected("r, s or a");
    }
    conversion = advance().text;
  }
  uint32_t end = token_.end();
  Tree specification;
  if (at(":") || at(":=")) {
    const Mark start = mark();
    end = string_text(quoting, start.begin + 1, true, text);
    const Range range{&storage_.source, start.begin + 1, end - 1};
    add_text(range, text);
    specification = finish(Syntax::f_string, start, range);
  } else if (!at("}")) {
    unexpected("'}'");
  }
  add(node(Syntax::formatted, {&storage_.source, position, end}, conversion,
           {value, specification}));
  return end;
}

}  // namespace keyrail::script
