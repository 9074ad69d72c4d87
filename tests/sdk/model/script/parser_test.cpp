// The expected trees follow Python's grammar and its table of precedence.
#include "script/syntax/parser.hpp"

#include "support/checks.hpp"

#include <cmath>

using namespace keyrail::script;
using doctest::Contains;

namespace {

/// As to_string, with names and numbers bare.
std::string brief(const Tree& tree) {
  if (tree.is(Syntax::name) || tree.is(Syntax::integer) || tree.is(Syntax::real)) {
    return std::string(tree.text);
  }
  if (tree.size() == 0) {
    return to_string(tree);
  }
  std::string out = to_string({tree.kind, 0, {}, tree.text});
  out.pop_back();
  for (const Tree& child : tree.children) {
    out += ' ' + brief(child);
  }
  return out + ')';
}

doctest::String expression(const std::string& source) {
  return brief(parse_expression("f.py", source).root()).c_str();
}

doctest::String statement(const std::string& source) {
  return brief(parse_statements("f.py", source).root()[0]).c_str();
}

doctest::String error_in(const std::string& source) {
  return error_of([&] { parse_statements("f.py", source); });
}

std::string repeated(std::string_view piece, size_t count) {
  std::string out;
  for (size_t i = 0; i < count; ++i) {
    out += piece;
  }
  return out;
}

int64_t integer(const std::string& source) {
  return integer_value(parse_expression("f.py", source).root());
}

double real(const std::string& source) {
  return real_value(parse_expression("f.py", source).root());
}

}  // namespace

TEST_CASE("operators bind and associate as Python's do") {
  CHECK(expression("a - b - c * d") == "(binary - (binary - a b) (binary * c d))");
  CHECK(expression("a ** -b ** c") == "(binary ** a (unary - (binary ** b c)))");
  CHECK(expression("-2 ** 2 * -3") == "(binary * (unary - (binary ** 2 2)) -3)");
  CHECK(expression("a | b ^ c & d << e") ==
        "(binary | a (binary ^ b (binary & c (binary << d e))))");
  CHECK(expression("not a == b or c and d") ==
        "(logical or (unary not (compare == a b)) (logical and c d))");
  CHECK(expression("a < b is not c not in d") ==
        "(compare_chain (compare < a b) (compare is not b c) (compare not in c d))");
  CHECK(expression("(a < b) < c") == "(compare < (compare < a b) c)");
  CHECK(expression("a if b else c if d else e") == "(conditional b a (conditional d c e))");
}

TEST_CASE("brackets make calls, subscripts, containers and comprehensions") {
  CHECK(expression("a.b(1, *c, d=2, **e,)") ==
        "(call (attribute b a) 1 (starred c) (keyword d 2) (double_starred e))");
  CHECK(expression("x[1:, ::2, ..., None]") ==
        "(subscript x (tuple (slice 1 _ _) (slice _ _ 2) (ellipsis) (none)))");
  CHECK(expression("(), (a), (a,)") == "(tuple (tuple) a (tuple a))");
  CHECK(expression("{}, {a}, {a: b, **c}") ==
        "(tuple (dict) (set a) (dict (pair a b) (double_starred c)))");
  CHECK(expression("[a for a, b in c if d for e in f]") ==
        "(list_comprehension a (clause (tuple a b) c d) (clause e f))");
  CHECK(expression("{a: b for a in c}") == "(dict_comprehension (pair a b) (clause a c))");
  CHECK(expression("any(a for a in b)") == "(call any (generator a (clause a b)))");
  CHECK(expression("(n := lambda a, b=1: a)") ==
        "(walrus n (lambda (parameters (parameter a _ _) (parameter b _ 1)) a))");
}

TEST_CASE("numbers have their values") {
  CHECK(integer("1_000") == 1000);
  CHECK(integer("0xfF") == 255);
  CHECK(integer("-0b101") == -5);
  CHECK(integer("-9223372036854775808") == INT64_MIN);
  CHECK(error_of([] { integer("9223372036854775808"); }) == Contains("does not fit in 64 bits"));
  CHECK(error_of([] { integer("0o8"); }) == Contains("not a valid integer"));
  CHECK(real("1.") == 1);
  CHECK(real("-.5e-1") == -0.05);
  CHECK(real("2j") == 2);
  CHECK(real("1e999") == INFINITY);
  CHECK(real("1e-999") == 0);
  CHECK(std::signbit(real("-0.")));
}

TEST_CASE("strings are decoded and joined") {
  CHECK(expression(R"('a\t' "\x41\101\u00e9\d" r'\n\'')") == "(string a\tAA\xc3\xa9\\d\\n\\')");
  CHECK(expression("'''a'\n\\\nb'''") == "(string a'\nb)");
  CHECK(expression(R"('\351')") == "(string \xc3\xa9)");
  CHECK(parse_archive_code("f.py", R"(a = "\303\251")").root()[0][0].text == "\xc3\xa9");
}

TEST_CASE("an f-string has text and fields") {
  CHECK(expression(R"(f"a{{{b!r}" 'c' f"{d["e"] != 1:>{w}}")") ==
        "(f_string (string a{) (formatted r b _) (string c) (formatted (compare != (subscript d "
        "(string e)) 1) (f_string (string >) (formatted w _))))");
  CHECK(expression("f'{a = }#'") == "(f_string (string a = ) (formatted r a _) (string #))");
}

TEST_CASE("statements keep their parts in fixed places") {
  CHECK(statement("a = b, *c = 1, 2") == "(assign (tuple 1 2) a (tuple b (starred c)))");
  CHECK(statement("a: int") == "(annotated_assign a int _)");
  CHECK(statement("a //= \\\n 2") == "(augmented_assign // a 2)");
  CHECK(statement("if a: pass\nelif b:\n\n  # c\n  break; continue\nelse: return") ==
        "(if a (block (pass)) (block (if b (block (break) (continue)) (block (return _)))))");
  CHECK(statement("for a, b in c, d:\r\n\tdel a, b\r\n") ==
        "(for (tuple a b) (tuple c d) (block (del a b)) _)");
  CHECK(statement("with (a as b, c): raise d from e") ==
        "(with (block (raise d e)) (with_item a b) (with_item c _))");
  CHECK(statement("with (a).b: assert c, d") ==
        "(with (block (assert c d)) (with_item (attribute b a) _))");
  CHECK(statement("try: pass\nexcept A as b: pass\nfinally: pass") ==
        "(try (block (pass)) _ (block (pass)) (handler A b (block (pass))))");
  CHECK(statement("from ..a.b import (c as d, e)") == "(import ..a.b (alias c d) (alias e _))");
  CHECK(statement("match(a)") == "(expression (call match a))");
  CHECK(statement("if a:\n  match b:\n    case 1:\n      pass\n  c") ==
        "(if a (block (other match) (expression c)) _)");
}

TEST_CASE("a method cut from its class parses, and loses its docstring") {
  CHECK(statement("    @a\n    def f(self, b: int = 1, /, *, c, **d) -> e:\n"
                  "        '''Text\nat the margin'''\n# comment\n        return (\nb)") ==
        "(function f (parameters (parameter self _ _) (parameter b int 1) (keyword_only c _ _) "
        "(double_star_parameter d _ _)) e (block (return b)) a)");
}

TEST_CASE("type comments become annotations") {
  const char* expected =
      "(function f (parameters (parameter self _ _) (parameter a A _) (parameter b B _)) C (block "
      "(pass)))";
  CHECK(statement("def f(self, a, b):\n  # type: (A, B) -> C\n  pass") == expected);
  CHECK(statement("def f(self, a, b):  # type: ignore\n  'd'\n  # type: (A, B) -> C\n  pass") ==
        expected);
  CHECK(statement("def f(self,\n a,  # type: A\n b  # type: B\n):  # type: (...) -> C\n  pass") ==
        expected);
  CHECK(error_in("def f(a):\n  # type: (A, B) -> C\n  pass") == Contains("lists 2 types"));
}

TEST_CASE("an archive's class parses") {
  CHECK(statement("class M(Module):\n  __parameters__ = [\"w\", ]\n  __annotations__[\"0\"] = T\n"
                  "  n : Final[int] = 3\n  a, = self.lambda(from=1)\n") ==
        "(class M (tuple Module) (block (assign (list (string w)) __parameters__) (assign T "
        "(subscript __annotations__ (string 0))) (annotated_assign n (subscript Final int) 3) "
        "(assign (call (attribute lambda self) (keyword from 1)) (tuple a))))");
}

TEST_CASE("an error shows the file, the line, a caret and the calls that led there") {
  const ParsedSource parsed = parse_statements("m.py", "  a = 1\n  '\xc3\xa9' + g(a)\n", 40);
  const Tree& call = parsed.root()[1][0][1];
  CHECK(CompileError(call[1].range, "no good").called_from(call.range, "g").message() ==
        "no good\n"
        "  File \"m.py\", line 41\n"
        "    '\xc3\xa9' + g(a)\n"
        "            ^\n"
        "in g, called from\n"
        "  File \"m.py\", line 41\n"
        "    '\xc3\xa9' + g(a)\n"
        "          ^^^^");
}

TEST_CASE("mistakes are named") {
  CHECK(error_in("a = (1,\n2") == Contains("expected ')', but found the end of the source"));
  CHECK(error_in("a\nb c") == Contains("found 'c'\n  File \"f.py\", line 2\n    b c\n      ^"));
  CHECK(error_in("if a:\nb") == Contains("expected an indented block"));
  CHECK(error_in("if a:\n    b\n  c") == Contains("indentation"));
  CHECK(error_in("a\n  b") == Contains("an indented line"));
  CHECK(error_in("a = 'b\n'") == Contains("never ends"));
  CHECK(error_in("a = $") == Contains("'$'"));
  CHECK(error_in("'\\x4'") == Contains("2 hexadecimal digits"));
  CHECK(error_in("{a: b, c}") == Contains("keys"));
}

TEST_CASE("a source cut anywhere parses or is refused") {
  const std::string whole =
      "@a\ndef f[T](b,  # type: int\n *c):\n  # type: (...) -> d\n  with (e as g):\n    match h:\n"
      "      case f'''{i!r:{j}}\\x41''': pass\n  return [k[1:] for l in m], {n: 0x1}, 1e+5\n";
  size_t refused = 0;
  for (size_t size = 0; size <= whole.size(); ++size) {
    try {
      parse_statements("f.py", whole.substr(0, size));
    } catch (const CompileError&) {
      ++refused;
      CHECK(size < whole.size());
    }
  }
  CHECK(refused > whole.size() / 2);
}

TEST_CASE("nesting and size have limits") {
  for (const char* piece : {"(", "[", "-", "not ", "a+", "a**", "a.", "a(", "a if a else ",
                            "lambda: ", "lambda a=", "f'{", "f'{a:{a:{", "a and ", "{a:"}) {
    CAPTURE(piece);
    const doctest::String error = error_in(repeated(piece, 100'000) + "a");
    CHECK(error == Contains("nests more than 400 deep"));
    CHECK(error.size() < 1000);
  }
  CHECK(error_in("if a: b\n" + repeated("elif a: b\n", 100'000)) == Contains("nests more than"));
  CHECK(parse_expression("f.py", repeated("a+", 300) + "a").root().height == 300);
  CHECK(parse_expression("f.py", repeated("a,", 100'000)).root().size() == 100'000);
  CHECK(error_in(std::string(max_source_size + 1, ' ')) == Contains("the limit is"));
}
