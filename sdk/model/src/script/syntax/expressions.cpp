#include "grammar.hpp"

namespace keyrail::script {
namespace {

/// How tightly an operator binds.
enum Precedence : int {
  no_operator,
  disjunction,
  conjunction,
  negation,
  relation,
  bitwise_or,
  bitwise_xor,
  bitwise_and,
  shift,
  sum,
  product,
  sign,
  power,
};

/// Of a token that follows an operand.
int precedence_of(const Token& token) {
  const std::string_view text = token.text;
  if (token.kind == TokenKind::keyword) {
    if (text == "or" || text == "and") {
      return text == "or" ? disjunction : conjunction;
    }
    return text == "in" || text == "not" || text == "is" ? relation : no_operator;
  }
  if (token.kind != TokenKind::symbol || text == "->") {
    return no_operator;
  }
  if (text.ends_with('=')) {
    const bool compares = text == "==" || text == "!=" || text == "<=" || text == ">=";
    return compares ? relation : no_operator;
  }
  switch (text[0]) {
    case '<':
    case '>':
      return text.size() == 1 ? relation : shift;
    case '|':
      return bitwise_or;
    case '^':
      return bitwise_xor;
    case '&':
      return bitwise_and;
    case '+':
    case '-':
      return sum;
    case '*':
      return text.size() == 1 ? product : power;
    case '/':
    case '%':
    case '@':
      return product;
    default:
      return no_operator;
  }
}

}  // namespace

bool Parser::at_expression() const {
  switch (token_.kind) {
    case TokenKind::keyword:
      return at("not") || at("None") || at("True") || at("False") || at("lambda") || at("await");
    case TokenKind::symbol:
      return at("(") || at("[") || at("{") || at("-") || at("+") || at("~") || at("*") || at("...");
    default:
      return !token_.text.empty();
  }
}

/// What the rule reads or, if commas follow, a tuple of such.
Tree Parser::sequence(Rule rule) {
  const Mark start = mark();
  const Tree first = (this->*rule)();
  if (!at(",")) {
    return first;
  }
  add(first);
  while (accept(",") && (at_expression() || (rule == &Parser::index && at(":")))) {
    add((this->*rule)());
  }
  return finish(Syntax::tuple, start);
}

Tree Parser::expressions() {
  const uint32_t begin = token_.begin;
  if (!accept("yield")) {
    return sequence(&Parser::item);
  }
  const std::string_view from = accept("from") ? "from" : "";
  const Tree value = at_expression() ? sequence(&Parser::item) : Tree{};
  return node(Syntax::yield, range_from(begin), from, {value});
}

/// An expression where `*` or `:=` may stand too.
Tree Parser::item() {
  const uint32_t begin = token_.begin;
  if (accept("*")) {
    const Tree value = expression();
    return node(Syntax::starred, range_from(begin), {}, {value});
  }
  const Tree first = expression();
  if (!first.is(Syntax::name) || !accept(":=")) {
    return first;
  }
  const Tree value = expression();
  return node(Syntax::walrus, range_from(begin), {}, {first, value});
}

/// Stops before `in`.
Tree Parser::target() {
  const uint32_t begin = token_.begin;
  const bool starred = accept("*");
  const Tree value = operation(bitwise_or);
  return starred ? node(Syntax::starred, range_from(begin), {}, {value}) : value;
}

Tree Parser::expression() {
  if (at("lambda")) {
    return lambda();
  }
  const uint32_t begin = token_.begin;
  const Tree value = operation(disjunction);
  if (!accept("if")) {
    return value;
  }
  const Nested nested(*this);
  const Tree test = operation(disjunction);
  expect("else");
  const Tree otherwise = expression();
  return node(Syntax::conditional, range_from(begin), {}, {test, value, otherwise});
}

Tree Parser::lambda() {
  const Nested nested(*this);
  const uint32_t begin = advance().begin;
  const std::vector<Parameter> each = parameters(":");
  const Tree list = parameters_node(range_from(begin), each);
  const Tree value = expression();
  return node(Syntax::lambda, range_from(begin), {}, {list, value});
}

Tree Parser::operation(int min_precedence) {
  const Nested nested(*this);
  const uint32_t begin = token_.begin;
  Tree left = prefixed(min_precedence);
  for (int precedence = 0; (precedence = precedence_of(token_)) >= min_precedence;) {
    if (precedence == relation) {
      left = comparison(begin, left);
      continue;
    }
    const std::string_view spelling = advance().text;
    const Tree right = operation(precedence == power ? sign : precedence + 1);
    const Syntax kind = precedence <= conjunction ? Syntax::logical : Syntax::binary;
    left = node(kind, range_from(begin), spelling, {left, right});
  }
  return left;
}

Tree Parser::comparison(uint32_t begin, const Tree& first) {
  const Mark start{begin, pending_.size()};
  Tree left = first;
  while (precedence_of(token_) == relation) {
    std::string_view spelling = advance().text;
    if (spelling == "not") {
      expect("in");
      spelling = "not in";
    } else if (spelling == "is" && accept("not")) {
      spelling = "is not";
    }
    const uint32_t next = token_.begin;
    const Tree right = operation(bitwise_or);
    add(node(Syntax::compare, range_from(begin), spelling, {left, right}));
    left = right;
    begin = next;
  }
  return pending_.size() == start.first + 1 ? take_last() : finish(Syntax::compare_chain, start);
}

Tree Parser::prefixed(int min_precedence) {
  const uint32_t begin = token_.begin;
  if (accept("await")) {
    const Tree value = postfixed();
    return node(Syntax::await, range_from(begin), {}, {value});
  }
  const bool negates = min_precedence <= negation && at("not");
  if (!negates && !at("-") && !at("+") && !at("~")) {
    return postfixed();
  }
  const std::string_view spelling = advance().text;
  const Tree operand = operation(negates ? negation : sign);
  const bool number = operand.is(Syntax::integer) || operand.is(Syntax::real);
  if (spelling == "-" && number && !operand.text.starts_with('-')) {
    return {operand.kind, 0, range_from(begin), keep(text('-', operand.text))};
  }
  return node(Syntax::unary, range_from(begin), spelling, {operand});
}

Tree Parser::postfixed() {
  const Mark start = mark();
  Tree value = atom();
  for (;;) {
    if (accept(".")) {
      // An archive may have an attribute that Python's syntax could not name, such as `lambda`.
      const Token name = at(TokenKind::keyword) ? advance() : expect(TokenKind::name, "a name");
      value = node(Syntax::attribute, range_from(start.begin), name.text, {value});
    } else if (accept("(")) {
      add(value);
      arguments();
      value = finish(Syntax::call, start);
    } else if (accept("[")) {
      add(value);
      add(sequence(&Parser::index));
      expect("]");
      value = finish(Syntax::subscript, start);
    } else {
      return value;
    }
  }
}

Tree Parser::atom() {
  switch (token_.kind) {
    case TokenKind::name:
      return leaf(Syntax::name, advance());
    case TokenKind::integer:
      return leaf(Syntax::integer, advance());
    case TokenKind::real:
      return leaf(Syntax::real, advance());
    case TokenKind::imaginary:
      return leaf(Syntax::imaginary, advance());
    case TokenKind::quote:
      return strings();
    default:
      break;
  }
  if (at("(")) {
    return display(Syntax::tuple, Syntax::generator, ")");
  }
  if (at("[")) {
    return display(Syntax::list, Syntax::list_comprehension, "]");
  }
  if (at("{")) {
    return display(Syntax::set, Syntax::set_comprehension, "}");
  }
  if (at("None") || at("...")) {
    const Syntax kind = at("None") ? Syntax::none_literal : Syntax::ellipsis;
    return {kind, 0, range_of(advance())};
  }
  if (at("True") || at("False")) {
    const Syntax kind = at("True") ? Syntax::true_literal : Syntax::false_literal;
    return {kind, 0, range_of(advance())};
  }
  unexpected("an expression");
}

/// Whatever stands in brackets. In braces, the first item tells a dict from a set.
Tree Parser::display(Syntax kind, Syntax comprehension_kind, std::string_view closer) {
  const Mark start = mark();
  advance();
  const bool braces = kind == Syntax::set;
  if (accept(closer)) {
    return finish(braces ? Syntax::dict : kind, start);
  }
  const auto is_entry = [](const Tree& tree) {
    return tree.is(Syntax::pair) || tree.is(Syntax::double_starred);
  };
  add(braces ? dict_item() : at("yield") ? expressions() : item());
  const bool dict = is_entry(pending_.back());
  if (at("for") || at("async")) {
    return comprehension(dict ? Syntax::dict_comprehension : comprehension_kind, start, closer);
  }
  if (kind == Syntax::tuple && accept(closer)) {
    return take_last();
  }
  while (accept(",") && !at(closer)) {
    add(braces ? dict_item() : item());
    if (is_entry(pending_.back()) != dict) {
      fail_at(pending_.back().range, "either all items in braces have keys, or none has");
    }
  }
  expect(closer);
  return finish(dict ? Syntax::dict : kind, start);
}

Tree Parser::dict_item() {
  const Mark start = mark();
  if (accept("**")) {
    add(expression());
    return finish(Syntax::double_starred, start);
  }
  add(item());
  if (!accept(":")) {
    return take_last();
  }
  add(expression());
  return finish(Syntax::pair, start);
}

/// The item has been added. A call's only argument has no closer of its own.
Tree Parser::comprehension(Syntax kind, const Mark& start, std::string_view closer) {
  while (at("for") || at("async")) {
    const Mark clause = mark();
    accept("async");
    expect("for");
    add(sequence(&Parser::target));
    expect("in");
    add(operation(disjunction));
    while (accept("if")) {
      add(operation(disjunction));
    }
    add(finish(Syntax::clause, clause));
  }
  if (!closer.empty()) {
    expect(closer);
  }
  return finish(kind, start);
}

/// Adds each, up to and with the closing bracket.
void Parser::arguments() {
  while (!at(")")) {
    add(argument());
    if (!accept(",")) {
      break;
    }
  }
  expect(")");
}

Tree Parser::argument() {
  const Mark start = mark();
  if (accept("**")) {
    add(expression());
    return finish(Syntax::double_starred, start);
  }
  // Some operators have an argument named `from`.
  const Tree first = at("from") ? leaf(Syntax::name, advance()) : item();
  if (first.is(Syntax::name) && accept("=")) {
    add(expression());
    return finish(Syntax::keyword, start, first.text);
  }
  if (!at("for") && !at("async")) {
    return first;
  }
  add(first);
  return comprehension(Syntax::generator, start, {});
}

Tree Parser::index() {
  const Mark start = mark();
  add(at(":") ? Tree{} : item());
  if (!accept(":")) {
    return take_last();
  }
  add(at_expression() ? expression() : Tree{});
  add(accept(":") && at_expression() ? expression() : Tree{});
  return finish(Syntax::slice, start);
}

}  // namespace keyrail::script
