#include "grammar.hpp"

namespace keyrail::script {

/// From the colon on.
Tree Parser::block(bool has_docstring) {
  const Nested nested(*this);
  expect(":");
  if (!accept(TokenKind::newline)) {
    return statements(TokenKind::newline, has_docstring);
  }
  expect(TokenKind::indent, "an indented block");
  const Tree body = statements(TokenKind::dedent, has_docstring);
  advance();
  return body;
}

/// With `newline` as the closer, one line.
Tree Parser::statements(TokenKind closer, bool has_docstring) {
  const Mark start = mark();
  const Range first = range_of(token_);
  if (closer == TokenKind::newline) {
    simple_statements();
  } else {
    while (!at(closer)) {
      if (const Tree compound = compound_statement()) {
        add(compound);
      } else {
        simple_statements();
      }
    }
  }
  if (has_docstring && pending_.size() > start.first) {
    const Tree& head = pending_[start.first];
    if (head.is(Syntax::expression) && head[0].is(Syntax::string)) {
      pending_.erase(pending_.begin() + static_cast<ptrdiff_t>(start.first));
    }
  }
  return finish(Syntax::block, start, first);
}

void Parser::simple_statements() {
  do {
    add(simple_statement());
  } while (accept(";") && !at(TokenKind::newline));
  expect(TokenKind::newline, "the end of the line");
}

Tree Parser::simple_statement() {
  const Mark start = mark();
  if (!at(TokenKind::keyword)) {
    return assignment();
  }
  if (accept("return")) {
    add(at_expression() ? expressions() : Tree{});
    return finish(Syntax::return_statement, start);
  }
  if (accept("raise")) {
    add(at_expression() ? expression() : Tree{});
    add(accept("from") ? expression() : Tree{});
    return finish(Syntax::raise_statement, start);
  }
  if (accept("assert")) {
    add(expression());
    add(accept(",") ? expression() : Tree{});
    return finish(Syntax::assert_statement, start);
  }
  if (accept("del")) {
    do {
      add(target());
    } while (accept(",") && at_expression());
    return finish(Syntax::del_statement, start);
  }
  if (at("global") || at("nonlocal")) {
    const std::string_view which = advance().text;
    do {
      add(leaf(Syntax::name, expect(TokenKind::name, "a name")));
    } while (accept(","));
    return finish(Syntax::global_statement, start, which);
  }
  if (accept("pass")) {
    return finish(Syntax::pass_statement, start);
  }
  if (accept("break")) {
    return finish(Syntax::break_statement, start);
  }
  if (accept("continue")) {
    return finish(Syntax::continue_statement, start);
  }
  return at("import") || at("from") ? import_statement() : assignment();
}

/// Or an expression that stands alone.
Tree Parser::assignment() {
  const Mark start = mark();
  add(expressions());
  if (accept(":")) {
    add(expression());
    add(accept("=") ? expressions() : Tree{});
    return finish(Syntax::annotated_assign, start);
  }
  if (at("=")) {
    while (accept("=")) {
      add(expressions());
    }
    const Tree value = take_last();
    pending_.insert(pending_.begin() + static_cast<ptrdiff_t>(start.first), value);
    return finish(Syntax::assign, start);
  }
  if (at(TokenKind::symbol) && token_.text.ends_with('=') && !at(":=")) {
    const std::string_view spelling = advance().text;
    add(expressions());
    return finish(Syntax::augmented_assign, start, spelling.substr(0, spelling.size() - 1));
  }
  return finish(Syntax::expression, start);
}

Tree Parser::import_statement() {
  const Mark start = mark();
  add(accept("from") ? leaf(Syntax::name, dotted()) : Tree{});
  expect("import");
  const bool bracketed = accept("(");
  do {
    const Mark alias = mark();
    const Token name = at("*") ? advance() : dotted();
    add(accept("as") ? leaf(Syntax::name, expect(TokenKind::name, "a name")) : Tree{});
    add(finish(Syntax::alias, alias, name.text));
  } while (accept(",") && !at(")"));
  if (bracketed) {
    expect(")");
  }
  return finish(Syntax::import_statement, start);
}

/// Names and dots, as one token.
Token Parser::dotted() {
  const uint32_t begin = token_.begin;
  for (bool after_name = false; at(".") || at("...") || (at(TokenKind::name) && !after_name);) {
    after_name = advance().kind == TokenKind::name;
  }
  if (token_.begin == begin) {
    unexpected("a name");
  }
  return {TokenKind::name, begin, range_from(begin).text()};
}

/// Absent if the line holds simple statements.
Tree Parser::compound_statement() {
  if (at(TokenKind::name)) {
    return at_soft_keyword() ? other_statement() : Tree{};
  }
  if (at("if")) {
    return if_statement();
  }
  if (at("while") || at("for")) {
    return loop_statement();
  }
  if (at("with")) {
    return with_statement();
  }
  if (at("try")) {
    return try_statement();
  }
  return at("def") || at("class") || at("async") || at("@") ? definition() : Tree{};
}

/// From `if` or `elif`.
Tree Parser::if_statement() {
  const Nested nested(*this);
  const Mark start = mark();
  advance();
  add(item());
  const Range head = range_from(start.begin);
  add(block());
  if (at("elif")) {
    const Tree next = if_statement();
    add(node(Syntax::block, next.range, {}, {next}));
  } else {
    add(else_block());
  }
  return finish(Syntax::if_statement, start, head);
}

Tree Parser::else_block() { return accept("else") ? block() : Tree{}; }

Tree Parser::loop_statement() {
  const Mark start = mark();
  const bool over_items = advance().text == "for";
  if (over_items) {
    add(sequence(&Parser::target));
    expect("in");
  }
  add(over_items ? expressions() : item());
  const Range head = range_from(start.begin);
  add(block());
  add(else_block());
  return finish(over_items ? Syntax::for_statement : Syntax::while_statement, start, head);
}

Tree Parser::with_statement() {
  const Mark start = mark();
  advance();
  bool bracketed = at("(");
  if (bracketed) {
    Bookmark place = bookmark();
    skip_brackets();
    bracketed = at(":");
    go_back(std::move(place));
  }
  if (bracketed) {
    advance();
  }
  add({});
  do {
    const Mark entry = mark();
    add(item());
    add(accept("as") ? target() : Tree{});
    add(finish(Syntax::with_item, entry));
  } while (accept(",") && !at(")"));
  if (bracketed) {
    expect(")");
  }
  const Range head = range_from(start.begin);
  const Tree body = block();
  pending_[start.first] = body;
  return finish(Syntax::with_statement, start, head);
}

Tree Parser::try_statement() {
  const Mark start = mark();
  const Range head = range_of(advance());
  add(block());
  add({});
  add({});
  while (at("except")) {
    const Mark handler = mark();
    advance();
    accept("*");
    add(at(":") ? Tree{} : sequence(&Parser::expression));
    add(accept("as") ? leaf(Syntax::name, expect(TokenKind::name, "a name")) : Tree{});
    const Range clause = range_from(handler.begin);
    add(block());
    add(finish(Syntax::handler, handler, clause));
  }
  const Tree otherwise = else_block();
  const Tree last = accept("finally") ? block() : Tree{};
  if (pending_.size() == start.first + 3 && !last) {
    unexpected("'except' or 'finally'");
  }
  pending_[start.first + 1] = otherwise;
  pending_[start.first + 2] = last;
  return finish(Syntax::try_statement, start, head);
}

/// `match` and `type` are names, except in `match ...:` and `type Name`.
bool Parser::at_soft_keyword() {
  if (!at("match") && !at("type")) {
    return false;
  }
  Bookmark place = bookmark();
  const bool match = advance().text == "match";
  bool found = at(TokenKind::name);
  while (match && !at(TokenKind::newline)) {
    found = at(":");
    skip_token();
  }
  go_back(std::move(place));
  return found;
}

/// Passes over a line, and the block under it if there is one.
Tree Parser::other_statement() {
  const Tree statement = leaf(Syntax::other_statement, token_);
  while (!accept(TokenKind::newline)) {
    skip_token();
  }
  for (size_t open = accept(TokenKind::indent); open > 0; skip_token()) {
    open = open + at(TokenKind::indent) - at(TokenKind::dedent);
  }
  // What an `async for` does when it ends.
  if (statement.text == "async") {
    else_block();
  }
  return statement;
}

}  // namespace keyrail::script
