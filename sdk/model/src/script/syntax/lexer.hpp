// Cuts Python source into tokens, one at a time. A copy of a lexer looks ahead.
#pragma once

#include "source.hpp"

namespace keyrail::script {

enum class TokenKind : uint8_t {
  name,
  keyword,
  integer,
  real,
  imaginary,
  /// A string's prefix and opening quotes. The parser reads on from there, since an f-string holds
  /// expressions.
  quote,
  symbol,
  newline,
  indent,
  dedent,
  end,
};

struct Token {
  uint32_t end() const { return begin + static_cast<uint32_t>(text.size()); }

  TokenKind kind = TokenKind::end;
  uint32_t begin = 0;
  std::string_view text = {};
};

class Lexer {
 public:
  /// Within `brackets`, the ends of lines and indentation mean nothing. What follows `# type:` in a
  /// comment, other than `ignore`, is added to `type_comments`: once each, in order.
  Lexer(const Range& input, uint32_t brackets, std::vector<Range>& type_comments);

  Token next();
  /// Goes on from this byte, within this many brackets.
  void resume(uint32_t position, uint32_t brackets);
  uint32_t brackets() const { return brackets_; }
  std::string_view input() const { return text_; }

 private:
  char peek(uint32_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
  }
  bool done() const { return position_ >= text_.size(); }
  Range range(uint32_t begin) const { return {source_, begin, position_}; }
  Token token(TokenKind kind, uint32_t begin) const;

  void start_line();
  void skip_spaces();
  void skip_comment();
  void skip_digits();
  Token word();
  Token quote(uint32_t begin);
  Token number();
  Token symbol();

  const Source* source_;
  /// From the start of the source to the end of the input.
  std::string_view text_;
  uint32_t position_;
  uint32_t brackets_;
  bool at_line_start_;
  /// The columns of the open blocks, and that of this line.
  std::vector<uint32_t> indents_;
  uint32_t column_ = 0;
  std::vector<Range>* type_comments_;
};

}  // namespace keyrail::script
