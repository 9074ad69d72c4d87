// Functions and classes, and the type comments that stand in for annotations.
#include "grammar.hpp"

#include <algorithm>

namespace keyrail::script {

Tree Parser::definition() {
  std::vector<Tree> decorators;
  while (accept("@")) {
    decorators.push_back(item());
    expect(TokenKind::newline, "the end of the line");
  }
  if (at("async")) {
    return other_statement();
  }
  return at("class") ? class_definition(decorators) : function(decorators);
}

Tree Parser::class_definition(std::span<const Tree> decorators) {
  const Mark start = mark();
  advance();
  const Token name = defined_name();
  const Range head = range_from(start.begin);
  const Mark bases = mark();
  if (accept("(")) {
    arguments();
  }
  add(finish(Syntax::tuple, bases));
  add(block(true));
  pending_.insert(pending_.end(), decorators.begin(), decorators.end());
  return finish(Syntax::class_definition, start, head, name.text);
}

/// The type parameters that may follow it mean nothing at run time.
Token Parser::defined_name() {
  const Token name = expect(TokenKind::name, "a name");
  if (at("[")) {
    skip_brackets();
  }
  return name;
}

Tree Parser::function(std::span<const Tree> decorators) {
  const Mark start = mark();
  expect("def");
  const Token name = defined_name();
  const Range head = range_from(start.begin);
  const uint32_t opening = token_.begin;
  size_t comment = type_comments_.size();
  expect("(");
  std::vector<Parameter> list = parameters(")");
  const Range brackets = range_from(opening);
  Tree result = accept("->") ? expression() : Tree{};
  const Tree body = block(true);

  const uint32_t body_begin = body.size() > 0 ? body[0].range.begin : token_.begin;
  for (; comment < type_comments_.size() && type_comments_[comment].begin < body_begin; ++comment) {
    const Range next = type_comments_[comment];
    const bool signature = next.begin >= brackets.end;
    if (!signature || next.text().starts_with('(')) {
      read_type_comment(next, signature, list, result);
    }
  }
  add(parameters_node(brackets, list));
  add(result);
  add(body);
  pending_.insert(pending_.end(), decorators.begin(), decorators.end());
  return finish(Syntax::function, start, head, name.text);
}

/// Up to and with the closer, which for a lambda is the colon.
std::vector<Parser::Parameter> Parser::parameters(std::string_view closer) {
  std::vector<Parameter> list;
  for (Syntax plain = Syntax::parameter; !at(closer); expect(",")) {
    Syntax kind = plain;
    if (accept("*")) {
      kind = Syntax::star_parameter;
      plain = Syntax::keyword_only;
    } else if (accept("**")) {
      kind = Syntax::double_star_parameter;
    }
    if (!accept("/") && !(kind == Syntax::star_parameter && at(","))) {
      Parameter parameter{kind, expect(TokenKind::name, "a parameter's name")};
      parameter.annotation = closer == ")" && accept(":") ? item() : Tree{};
      parameter.default_value = accept("=") ? expression() : Tree{};
      count_nodes(list.size());
      list.push_back(parameter);
    }
    if (!at(",")) {
      break;
    }
  }
  expect(closer);
  return list;
}

Tree Parser::parameters_node(const Range& range, std::span<const Parameter> list) {
  const Mark start = mark();
  for (const Parameter& parameter : list) {
    add(node(parameter.kind, range_of(parameter.name), parameter.name.text,
             {parameter.annotation, parameter.default_value}));
  }
  return finish(Syntax::parameters, start, range);
}

/// Either a whole signature, or the type of the parameter before the comment.
void Parser::read_type_comment(const Range& comment, bool signature, std::vector<Parameter>& list,
                               Tree& result) {
  Bookmark place = bookmark();
  lexer_ = Lexer(comment, 1, type_comments_);
  previous_end_ = comment.begin;
  token_ = lexer_.next();
  if (signature) {
    read_signature(comment, list, result);
  } else {
    const auto after = std::partition_point(list.begin(), list.end(), [&](const Parameter& each) {
      return each.name.begin < comment.begin;
    });
    if (after != list.begin() && !after[-1].annotation) {
      after[-1].annotation = expression();
    }
  }
  go_back(std::move(place));
}

void Parser::read_signature(const Range& comment, std::vector<Parameter>& list, Tree& result) {
  expect("(");
  const bool elsewhere = accept("...");
  std::vector<Tree> types;
  while (!at(")")) {
    if (!accept("*")) {
      accept("**");
    }
    types.push_back(expression());
    if (!accept(",")) {
      break;
    }
  }
  expect(")");
  expect("->");
  const Tree stated = expression();
  if (!result) {
    result = stated;
  }
  if (!elsewhere && types.size() != list.size() && types.size() + 1 != list.size()) {
    fail_at(comment, "this type comment lists ", types.size(), " types, but the function has ",
            list.size(), " parameters");
  }
  for (size_t i = 0; i < types.size() && !elsewhere; ++i) {
    Parameter& parameter = list[list.size() - types.size() + i];
    if (!parameter.annotation) {
      parameter.annotation = types[i];
    }
  }
}

}  // namespace keyrail::script
