#include "lexer.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

constexpr std::string_view keywords[] = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_quote(char c) { return c == '"' || c == '\''; }
char lower(char c) { return static_cast<char>(c | 0x20); }

bool is_letter(char c) {
  return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

bool is_keyword(std::string_view word) {
  return std::any_of(std::begin(keywords), std::end(keywords), [&](std::string_view keyword) {
    return keyword[0] == word[0] && keyword == word;
  });
}

bool is_string_prefix(std::string_view word) {
  return word.size() <= 2 && word.find_first_not_of("rbfuRBFU") == std::string_view::npos &&
         !is_keyword(word);
}

}  // namespace

Lexer::Lexer(const Range& input, uint32_t brackets, std::vector<Range>& type_comments)
    : source_(input.source),
      text_(input.source->text().substr(0, input.end)),
      position_(input.begin),
      brackets_(brackets),
      at_line_start_(brackets == 0),
      type_comments_(&type_comments) {
  if (position_ == 0 && text_.starts_with("\xef\xbb\xbf")) {
    position_ = 3;
  }
}

void Lexer::resume(uint32_t position, uint32_t brackets) {
  position_ = position;
  brackets_ = brackets;
}

Token Lexer::token(TokenKind kind, uint32_t begin) const {
  return {kind, begin, text_.substr(begin, position_ - begin)};
}

Token Lexer::next() {
  if (at_line_start_) {
    start_line();
    if (column_ > indents_.back()) {
      indents_.push_back(column_);
      return token(TokenKind::indent, position_);
    }
    if (column_ < indents_.back()) {
      indents_.pop_back();
      if (indents_.empty() || column_ > indents_.back()) {
        fail_at(range(position_), "this line's indentation matches that of no enclosing block");
      }
      return token(TokenKind::dedent, position_);
    }
    if (done()) {
      return token(TokenKind::end, position_);
    }
    at_line_start_ = false;
  }
  skip_spaces();
  if (done() && brackets_ > 0) {
    return token(TokenKind::end, position_);
  }
  const char first = peek();
  if (done() || first == '\n') {
    const Token newline = token(TokenKind::newline, position_);
    at_line_start_ = true;
    return newline;
  }
  if (is_letter(first)) {
    return word();
  }
  if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
    return number();
  }
  return is_quote(first) ? quote(position_) : symbol();
}

/// Moves to the next line's first token, unless it is there already. The end closes every block.
void Lexer::start_line() {
  for (bool more = true; more && !done();) {
    switch (peek()) {
      case '\n':
      case '\f':
        column_ = 0;
        ++position_;
        break;
      case '\t':
        column_ += 7 - column_ % 8;
        [[fallthrough]];
      case ' ':
        ++column_;
        [[fallthrough]];
      case '\r':
        ++position_;
        break;
      case '#':
        skip_comment();
        break;
      default:
        more = false;
    }
  }
  if (indents_.empty()) {
    indents_.push_back(column_);
  }
  if (done()) {
    column_ = indents_.front();
  }
}

void Lexer::skip_spaces() {
  for (;;) {
    const char c = peek();
    if (c == ' ' || c == '\t' || c == '\r' || c == '\f' || (c == '\n' && brackets_ > 0)) {
      ++position_;
    } else if (c == '#') {
      skip_comment();
    } else if (c == '\\' && (peek(1) == '\n' || (peek(1) == '\r' && peek(2) == '\n'))) {
      position_ += peek(1) == '\n' ? 2 : 3;
    } else {
      return;
    }
  }
}

void Lexer::skip_comment() {
  const auto end = static_cast<uint32_t>(std::min(text_.find('\n', position_), text_.size()));
  std::string_view rest = text_.substr(position_ + 1, end - position_ - 1);
  const auto drop = [&](size_t count) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t", count), rest.size()));
  };
  drop(0);
  if (rest.starts_with("type:")) {
    drop(5);
    if (!rest.starts_with("ignore") &&
        (type_comments_->empty() || type_comments_->back().end < end)) {
      type_comments_->push_back({source_, end - static_cast<uint32_t>(rest.size()), end});
    }
  }
  position_ = end;
}

Token Lexer::word() {
  const uint32_t begin = position_;
  while (is_letter(peek()) || is_digit(peek())) {
    ++position_;
  }
  const Token name = token(TokenKind::name, begin);
  if (is_quote(peek()) && is_string_prefix(name.text)) {
    return quote(begin);
  }
  return is_keyword(name.text) ? token(TokenKind::keyword, begin) : name;
}

Token Lexer::quote(uint32_t begin) {
  position_ += peek(1) == peek() && peek(2) == peek() ? 3 : 1;
  return token(TokenKind::quote, begin);
}

void Lexer::skip_digits() {
  while (is_digit(peek()) || (peek() == '_' && is_digit(peek(1)))) {
    ++position_;
  }
}

Token Lexer::number() {
  const uint32_t begin = position_;
  if (peek() == '0' && (lower(peek(1)) == 'x' || lower(peek(1)) == 'o' || lower(peek(1)) == 'b')) {
    position_ += 2;
    while (is_digit(peek()) || peek() == '_' || (lower(peek()) >= 'a' && lower(peek()) <= 'f')) {
      ++position_;
    }
    return token(TokenKind::integer, begin);
  }
  TokenKind kind = TokenKind::integer;
  skip_digits();
  if (peek() == '.') {
    kind = TokenKind::real;
    ++position_;
    skip_digits();
  }
  const uint32_t exponent = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
  if (lower(peek()) == 'e' && is_digit(peek(exponent))) {
    kind = TokenKind::real;
    position_ += exponent;
    skip_digits();
  }
  if (lower(peek()) == 'j') {
    kind = TokenKind::imaginary;
    ++position_;
  }
  return token(kind, begin);
}

Token Lexer::symbol() {
  const uint32_t begin = position_;
  const char first = text_[position_++];
  switch (first) {
    case '(':
    case '[':
    case '{':
      ++brackets_;
      break;
    case ')':
    case ']':
    case '}':
      brackets_ -= brackets_ > 0;
      break;
    case ',':
    case ';':
    case '~':
      break;
    case '.':
      position_ += peek() == '.' && peek(1) == '.' ? 2 : 0;
      break;
    case '-':
      position_ += peek() == '>' || peek() == '=';
      break;
    case '*':
    case '/':
    case '<':
    case '>':
      position_ += peek() == first;
      [[fallthrough]];
    case '+':
    case '%':
    case '@':
    case '&':
    case '|':
    case '^':
    case '=':
    case '!':
    case ':':
      position_ += peek() == '=';
      break;
    default:
      fail_at(range(begin), "the character '", printable({&first, 1}), "' has no meaning here");
  }
  return token(TokenKind::symbol, begin);
}

}  // namespace keyrail::script
