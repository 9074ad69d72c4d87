#include "outcomes.hpp"

using namespace keyrail::script;

namespace {

std::string repeated(const std::string& piece, size_t count) {
  std::string all;
  for (size_t i = 0; i < count; ++i) {
    all += piece;
  }
  return all;
}

}  // namespace

TEST_CASE("an error shows the file, the line, a caret and the chain of calls") {
  const std::string message = outcome_of(R"(
def inner(x: int):
  return x + missing
def outer():
  return inner(1)
def f():
  return outer()
)")
                                  .c_str();
  size_t position = 0;
  for (const char* piece : {"the name 'missing' is not defined", "File \"test.py\", line 3",
                            "return x + missing", "^^^^^^^", "line 5", "inner(1)", "line 7"}) {
    CAPTURE(message);
    CAPTURE(piece);
    position = message.find(piece, position);
    REQUIRE(position != std::string::npos);
  }
}

TEST_CASE("mistakes of type say what was expected") {
  CHECK(outcome_of("def f() -> int:\n  return 'a'") == Contains("the result must be int, not str"));
  CHECK(outcome_of("def f(c: bool) -> int:\n  if c:\n    return 1") ==
        Contains("must return int, but it can reach its end"));
  CHECK(outcome_of("def f(c: bool):\n  if c:\n    return 1\n  return 'a'") ==
        Contains("this returns str, but an earlier return gives int"));
  CHECK(outcome_of("def g(a: int): pass\ndef f():\n  g(b=1)") == Contains("no parameter 'b'"));
  CHECK(outcome_of("def g(a: int): pass\ndef f():\n  g()") == Contains("'a' is missing"));
  CHECK(outcome_of("def f(x: List):\n  pass") == Contains("needs the types of its items"));
  CHECK(outcome_of("def f(x: Tuple[int, ...]):\n  pass") == Contains("part of its type"));
  CHECK(value_of("torch.softmax(torch.ones(1), 'a')") == Contains("'dim' must be int, not str"));
  CHECK(value_of("torch.ones(1).reshaep(1)") == Contains("has no attribute 'reshaep'"));
  CHECK(value_of("torch.ones(1).tolist()") == Contains("needs an annotation"));
  CHECK(value_of("(1, 2)[2]") == Contains("index 2 is out of range for a tuple of 2 items"));
  CHECK(value_of("{[1]: 2}") == Contains("keys of a dict cannot be of type List[int]"));
}

TEST_CASE("a variable whose paths disagree is an error only where it is read") {
  const std::string start = "def f(c: bool):\n  if c:\n    x, y = 1, 1\n  else:\n    x = 'a'\n";
  CHECK(outcome_of(start + "  return 0", {true}) == "0");
  CHECK(outcome_of(start + "  return x") == Contains("'x' is int on one path to here and str on"));
  CHECK(outcome_of(start + "  return y") == Contains("'y' is not assigned on every path"));
  CHECK(outcome_of("def f():\n  x = 0\n  for i in range(2):\n    x = 'a'\n  return x") ==
        Contains("'x' is int before a loop that makes it a value of type str"));
}

TEST_CASE("what the language lacks is refused by name") {
  CHECK(outcome_of("def f():\n  try:\n    pass\n  finally:\n    pass") ==
        Contains("a try statement is not part of the script language"));
  CHECK(outcome_of("def f(*args):\n  pass") == Contains("variable number of arguments"));
  CHECK(outcome_of("def f():\n  for i in range(1):\n    pass\n  else:\n    pass") ==
        Contains("a loop's else block"));
  CHECK(outcome_of("def f():\n  for i in (1, 2):\n    break") == Contains("is unrolled"));
  CHECK(outcome_of("def f():\n  break") == Contains("outside any loop"));
  CHECK(value_of("f'{1.5:.1f}'") == Contains("takes no format"));
}

TEST_CASE("an unknown operator in a branch fails only when it is reached") {
  const std::string source = R"(
def f(fast: bool) -> int:
  n = 1
  if fast:
    a, b = ops.vendor.fused(n)
    n = a.width + len(b[0].upper())
  return n + 1
)";
  CHECK(outcome_of(source, {false}) == "2");
  CHECK(outcome_of(source, {true}) == Contains("vendor::fused"));
}

TEST_CASE("unknown operators that always run are reported together, before anything runs") {
  Script script(R"(
def g(x: Tensor) -> Tensor:
  return torch.no_such_thing(x)
def f(x: Tensor):
  return ops.vendor.last(g(ops.vendor.first(x)))
)");
  const doctest::String message = error_of([&] { script.machine.prepare(script.compile()); });
  CHECK(message == Contains("vendor::first"));
  CHECK(message == Contains("aten::no_such_thing"));
  CHECK(message == Contains("vendor::last"));
}

TEST_CASE("in an archive, a call that fits no overload is an unknown operator") {
  Script script("def f(c: bool):\n  if c:\n    torch.relu('a', 'b')\n  return 1");
  script.host->is_archived = true;
  CHECK(script.run("f", {false}) == "1");
  CHECK(script.run("f", {true}) == Contains("no overload takes (str, str)"));
}

TEST_CASE("arithmetic that fails on constants fails when it runs") {
  const std::string source = "def f(c: bool):\n  return 1 // 0 if c else 5";
  CHECK(outcome_of(source, {false}) == "5");
  CHECK(outcome_of(source, {true}) == Contains("zero"));
}

TEST_CASE("a function that failed to compile fails again, and so do those that call it") {
  Script script(R"(
def g(n: int) -> int:
  return f(n)
def f(n: int) -> int:
  return g(n) + missing
)");
  CHECK(script.run("f", {1}) == Contains("'missing'"));
  CHECK(script.run("g", {1}) == Contains("'missing'"));
}

TEST_CASE("chains of calls, nested classes and unrolled loops are refused past their limits") {
  std::string calls = "def f():\n  return f0()\n";
  std::string classes = "def f(x: C0):\n  pass\n";
  for (int i = 0; i < 2000; ++i) {
    calls += keyrail::text("def f", i, "():\n  return f", i + 1, "()\n");
    classes += keyrail::text("class C", i, ":\n  x: C", i + 1, "\n");
  }
  CHECK(outcome_of(calls) == Contains("nest more than 1000 levels deep"));
  CHECK(outcome_of(classes) == Contains("nest more than 1000 levels deep"));
  CHECK(outcome_of("def f():\n  g = lambda: 1\n  t = (g,)\n" + repeated("  t = t, t\n", 40) +
                   "  return t") == Contains("can hold at most 200 others"));
  CHECK(outcome_of("def f():\n  t = 1\n" + repeated("  t = t, t\n", 40)) == Contains("100000"));
  CHECK(outcome_of("def f():\n  t = (0,) * 200\n  return [0 for a in t for b in t for c in t]") ==
        Contains("more than 1000000 steps"));
  CHECK(outcome_of("class C:\n  x: Optional[C]\ndef f(x: C):\n  pass") ==
        Contains("cannot hold an instance of itself"));
}
