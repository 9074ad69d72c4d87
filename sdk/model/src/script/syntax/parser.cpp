#include "grammar.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace keyrail::script {
namespace {

[[noreturn]] void fail_too_deep(const Range& where) {
  fail_at(where, "this code nests more than ", max_tree_height,
          " deep. Give some of its parts names or functions of their own");
}

std::string shown(const Token& token) {
  switch (token.kind) {
    case TokenKind::newline:
      return "the end of the line";
    case TokenKind::indent:
      return "an indented line";
    case TokenKind::dedent:
      return "the end of the block";
    case TokenKind::end:
      return "the end of the source";
    case TokenKind::quote:
      return "a string";
    default:
      return text('\'', printable(token.text.substr(0, 40)), '\'');
  }
}

ParsedSource parse(std::string file, std::string text, uint32_t first_line, Parser::Input input) {
  auto storage =
      std::make_shared<ParsedSource::Storage>(std::move(file), std::move(text), first_line);
  storage->root = Parser(*storage, input).parse();
  return ParsedSource(std::move(storage));
}

}  // namespace

const Tree& ParsedSource::root() const { return storage_->root; }
const Source& ParsedSource::source() const { return storage_->source; }

ParsedSource parse_statements(std::string file, std::string text, uint32_t first_line) {
  return parse(std::move(file), std::move(text), first_line, Parser::Input::statements);
}

ParsedSource parse_archive_code(std::string file, std::string text) {
  return parse(std::move(file), std::move(text), 1, Parser::Input::archive_code);
}

ParsedSource parse_expression(std::string file, std::string text, uint32_t first_line) {
  return parse(std::move(file), std::move(text), first_line, Parser::Input::expression);
}

Parser::Parser(ParsedSource::Storage& storage, Input input)
    : storage_(storage),
      input_(input),
      lexer_({&storage.source, 0, static_cast<uint32_t>(storage.source.text().size())},
             input == Input::expression, type_comments_),
      token_(lexer_.next()) {}

Tree Parser::parse() {
  const Tree root = input_ == Input::expression ? expressions() : statements(TokenKind::end, true);
  expect(TokenKind::end, "nothing more");
  return root;
}

Parser::Nested::Nested(Parser& parser) : parser_(parser) {
  if (++parser.depth_ > max_tree_height) {
    fail_too_deep(parser.range_of(parser.token_));
  }
}

Token Parser::advance() {
  if (!token_.text.empty()) {
    previous_end_ = token_.end();
  }
  return std::exchange(token_, lexer_.next());
}

void Parser::expect(std::string_view spelling) {
  if (!accept(spelling)) {
    unexpected(text('\'', spelling, '\''));
  }
}

Token Parser::expect(TokenKind kind, std::string_view what) {
  if (!at(kind)) {
    unexpected(what);
  }
  return advance();
}

void Parser::unexpected(std::string_view wanted) const {
  // The end of a block or of the source has no text to point at, unlike what came before it.
  const Range where =
      at(TokenKind::end) || at(TokenKind::dedent) ? range_from(previous_end_) : range_of(token_);
  fail_at(where, "expected ", wanted, ", but found ", shown(token_));
}

void Parser::skip_token() {
  if (at(TokenKind::end)) {
    unexpected("the rest of the statement");
  }
  if (at(TokenKind::quote)) {
    strings();
  } else {
    advance();
  }
}

/// From an opening bracket to just after the one that closes it.
void Parser::skip_brackets() {
  const uint32_t inside = lexer_.brackets();
  while (lexer_.brackets() >= inside) {
    skip_token();
  }
  advance();
}

void Parser::go_back(Bookmark&& place) {
  lexer_ = std::move(place.lexer);
  token_ = place.token;
  previous_end_ = place.previous_end;
}

Tree Parser::node(Syntax kind, const Range& range, std::string_view text,
                  std::span<const Tree> children) {
  Tree made{kind, 0, range, text};
  if (children.empty()) {
    return made;
  }
  for (const Tree& child : children) {
    made.height = std::max<uint16_t>(made.height, child.height + 1);
  }
  if (made.height > max_tree_height) {
    fail_too_deep(range);
  }
  nodes_ += children.size();
  count_nodes(nodes_);
  auto* kept = static_cast<Tree*>(storage_.arena.allocate(children.size_bytes(), alignof(Tree)));
  std::uninitialized_copy(children.begin(), children.end(), kept);
  made.children = {kept, children.size()};
  return made;
}

Tree Parser::node(Syntax kind, const Range& range, std::string_view text,
                  std::initializer_list<Tree> children) {
  return node(kind, range, text, std::span(children.begin(), children.size()));
}

void Parser::add(const Tree& child) {
  count_nodes(pending_.size());
  pending_.push_back(child);
}

Tree Parser::take_last() {
  const Tree last = pending_.back();
  pending_.pop_back();
  return last;
}

void Parser::count_nodes(size_t count) const {
  if (count > max_tree_nodes) {
    fail_at(range_of(token_), "this source has more than ", max_tree_nodes, " parts");
  }
}

Tree Parser::finish(Syntax kind, const Mark& start, std::string_view text) {
  return finish(kind, start, range_from(start.begin), text);
}

Tree Parser::finish(Syntax kind, const Mark& start, const Range& range, std::string_view text) {
  const Tree made = node(kind, range, text, std::span(pending_).subspan(start.first));
  pending_.resize(start.first);
  return made;
}

std::string_view Parser::keep(std::string_view text) {
  auto* kept = static_cast<char*>(storage_.arena.allocate(text.size() + 1, 1));
  return {kept, text.copy(kept, text.size())};
}

}  // namespace keyrail::script
