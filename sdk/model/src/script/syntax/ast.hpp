// Python's syntax as one kind of node.
//
// Note [Trees]
// A node has a kind, a range, a text and children. Each kind below lists its `text` and its
// children in order. `x?` is a child that is there but `absent` when the source leaves it out, so
// positions never shift; `x...` is any number of them. The parser accepts all of Python, and the
// compiler refuses what the language lacks only where it reaches it.
#pragma once

#include "source.hpp"

#include <span>

namespace keyrail::script {

enum class Syntax : uint8_t {
  absent,

  // Expressions. Brackets that only group leave no node.
  name,       // text
  integer,    // see integer_value
  real,       // see real_value
  imaginary,  // see real_value: 2j gives 2
  string,     // text, in UTF-8: escapes are decoded and neighbours joined
  bytes,      // text, likewise
  f_string,   // (string | formatted)...
  formatted,  // text: "", "r", "s" or "a". value, specification? (an f_string)
  true_literal,
  false_literal,
  none_literal,
  ellipsis,
  tuple,               // item...
  list,                // item...
  set,                 // item...
  dict,                // (pair | double_starred)...
  pair,                // key, value
  starred,             // value
  double_starred,      // value
  attribute,           // text. object
  subscript,           // object, index: x[a, b] has a tuple
  slice,               // start?, stop?, step?
  call,                // callee, (value | starred | keyword | double_starred)...
  keyword,             // text. value
  unary,               // text: - + ~ not. operand. A minus before a number is part of the number.
  binary,              // text: + - * / // % ** @ << >> & | ^. left, right
  logical,             // text: and, or. left, right
  compare,             // text: < <= > >= == != in, not in, is, is not. left, right
  compare_chain,       // compare...: each left is a copy of the right before it
  conditional,         // test, then, otherwise
  list_comprehension,  // item, clause...
  set_comprehension,   // item, clause...
  dict_comprehension,  // pair, clause...
  generator,           // item, clause...
  clause,              // target, iterable, condition...
  lambda,              // parameters, value
  walrus,              // name, value
  yield,               // text: "" or "from". value?
  await,               // value

  // Statements.
  block,             // statement...: a docstring is dropped, so it may have none
  expression,        // value
  assign,            // value, target...: a = b = 1 has two targets
  annotated_assign,  // target, annotation, value?
  augmented_assign,  // text: as for binary, without the =. target, value
  if_statement,      // test, block, block?: elif is a block of one if_statement
  while_statement,   // test, block, block?
  for_statement,     // target, iterable, block, block?
  with_statement,    // block, with_item...
  with_item,         // value, target?
  return_statement,  // value?
  raise_statement,   // exception?, cause?
  assert_statement,  // test, message?
  del_statement,     // target...
  pass_statement,
  break_statement,
  continue_statement,
  import_statement,  // from? (a name, dots and all), alias...
  alias,             // text: the dotted name or *. name?
  global_statement,  // text: global, nonlocal. name...
  try_statement,     // block, else block?, finally block?, handler...
  handler,           // type?, name?, block
  /// text: match, async or type. Its contents are passed over.
  other_statement,

  // Definitions, which are statements too.
  /// text. parameters, result annotation?, block, decorator...
  /// `# type:` comments become annotations. One that lists a type too few skips the receiver.
  function,
  parameters,  // (parameter | keyword_only | star_parameter | double_star_parameter)...
  parameter,   // text. annotation?, default?. So have the next three.
  keyword_only,
  star_parameter,
  double_star_parameter,
  class_definition,  // text. bases (a tuple, which may hold keywords), block, decorator...
};

/// Lives as long as the ParsedSource that it came from.
struct Tree {
  const Tree& operator[](size_t index) const { return children[index]; }
  size_t size() const { return children.size(); }
  /// The children from `first` on.
  std::span<const Tree> from(size_t first) const { return children.subspan(first); }
  bool is(Syntax other) const { return kind == other; }
  /// False for an absent child.
  explicit operator bool() const { return kind != Syntax::absent; }

  Syntax kind = Syntax::absent;
  /// The longest way down to a leaf.
  uint16_t height = 0;
  /// For a compound statement or a definition, its first line only.
  Range range = {};
  std::string_view text = {};
  std::span<const Tree> children = {};
};

/// Fails at the literal if it needs more than 64 bits.
int64_t integer_value(const Tree& literal);
double real_value(const Tree& literal);

/// For messages, with its article: "a lambda", "a try statement".
std::string_view describe(Syntax kind);

/// `a.b.c` for a name or attributes of one, and otherwise empty.
std::string dotted_name(const Tree& tree);

/// The tree on one line, as in `(binary + (name a) (integer 1))`.
std::string to_string(const Tree& tree);

}  // namespace keyrail::script
