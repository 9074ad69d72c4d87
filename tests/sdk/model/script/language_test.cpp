// The expected results are those that Python gives for the same source.
#include "outcomes.hpp"

using namespace keyrail::script;
using keyrail::model::NodeKind;
using Names = std::vector<std::string>;

TEST_CASE("expressions have Python's values") {
  CHECK(value_of("1 + 2 * 3 - 7 // 2, -7 % 3, 1 << 4, 7 / 2, ~5") == "(4, 2, 16, 3.5, -6)");
  CHECK(value_of("1 < 2 <= 2, 3 > 2 > 2, not 0, 1 == 1.0") == "(True, False, True, True)");
  CHECK(value_of("2 in [1, 2], 3 not in (1, 2), 'b' in 'abc', 'k' in {'k': 1}") ==
        "(True, True, True, True)");
  CHECK(value_of("[1, 2, 3, 4][::-2], 'hello'[1:3], (1, 2, 3)[1:], [1, 2][-1]") ==
        "([4, 2], el, (2, 3), 2)");
  CHECK(value_of("(1, 'a') + (2.5,), (0,) * 3, [1] * 2 + [3]") ==
        "((1, a, 2.5), (0, 0, 0), [1, 1, 3])");
  CHECK(value_of("f'{1 + 1} {{x}} {[1, 2]}', '%d-%s' % (1, 'b'), '{}!'.format(3)") ==
        "(2 {x} [1, 2], 1-b, 3!)");
  CHECK(value_of("len((1, 2)), len(range(5, 0)), int('12'), min(3, 2), abs(-4), sum(range(5))") ==
        "(2, 0, 12, 2, 4, 10)");
  CHECK(value_of("math.floor(math.pi), math.sqrt(6.25)") == "(3, 2.5)");
}

TEST_CASE("and, or and a conditional evaluate only what they need") {
  const std::string source = R"(
def f(xs: List[int]):
  return len(xs) > 0 and xs[0] > 1, len(xs) == 0 or xs[0] > 5, xs[0] if xs else -1
)";
  CHECK(outcome_of(source, {Datum::new_list({})}) == "(False, True, -1)");
  CHECK(outcome_of(source, {Datum::new_list({3})}) == "(True, False, 3)");
}

TEST_CASE("comprehensions filter, nest and keep their variables to themselves") {
  CHECK(value_of("[i * j for i in range(4) if i != 2 for j in [1, 10]]") == "[0, 0, 1, 10, 3, 30]");
  CHECK(value_of("{s: len(s) for s in ['a', 'bc']}") == "{a: 1, bc: 2}");
  CHECK(value_of("any(x > 2 for x in (1, 2.5)), [x for x in (1, None)]") == "(True, [1, None])");
  CHECK(outcome_of("def f():\n  i = 'kept'\n  xs = [i for i in range(2)]\n  return i") == "kept");
}

TEST_CASE("loops run over ranges, containers, zips and enumerations") {
  CHECK(value_of("list(range(10, 0, -3)), list(range(2, 4)), list(reversed([1, 2]))") ==
        "([10, 7, 4, 1], [2, 3], [2, 1])");
  CHECK(value_of("[i * a + b for i, (a, b) in enumerate(zip([1, 2, 3], [10, 20]), 1)]") ==
        "[11, 24]");
  CHECK(value_of("[k + str(v) for k, v in {'a': 1, 'b': 2}.items()], [c for c in 'xy']") ==
        "([a1, b2], [x, y])");
}

TEST_CASE("break, continue and return leave loops at any depth") {
  const std::string source = R"(
def f(limit: int) -> int:
  total = 0
  for i in range(10):
    if i % 2 == 0:
      continue
    j = 0
    while True:
      j += 1
      if j > i:
        break
      total += j
      if total > limit:
        return -total
    if i == 5:
      break
  return total
)";
  CHECK(outcome_of(source, {100}) == "22");
  CHECK(outcome_of(source, {5}) == "-7");
}

TEST_CASE("a variable that a loop gives a wider type is widened") {
  CHECK(outcome_of(R"(
def f():
  best = None
  for x in [3, 9, 4]:
    if best is None or x > best:
      best = x
  return best
)") == "9");
}

TEST_CASE("assignment unpacks, and shares what Python shares") {
  CHECK(outcome_of(R"(
def f():
  a, (b, c) = 1, (2, 3)
  a, b = b, a
  first, *middle, last = [1, 2, 3, 4]
  x = y = [0]
  x += [5]
  x[0] += 7
  table = {'p': 1, 'q': 2}
  del table['p']
  return a, b, c, first, middle, last, y, table
)") == "(2, 1, 3, 1, [2, 3], 4, [7, 5], {q: 2})");
  CHECK(outcome_of("def f():\n  a, *b, c = [1]") == Contains("2"));
  CHECK(outcome_of("def f():\n  a, b = 1, 2, 3") ==
        Contains("3 items cannot be unpacked into 2 targets"));
}

TEST_CASE("a list literal is a new list each time that it runs") {
  CHECK(outcome_of(R"(
def grow(xs: List[int] = [1]):
  xs.append(2)
  return len(xs)
def f():
  return [grow([0]) for i in range(3)]
)") == "[2, 2, 2]");
}

TEST_CASE("tests of None and of types refine a variable") {
  const std::string source = R"(
def f(x: Optional[int], y: Union[int, str, List[int]]) -> int:
  if x is None or x < 0:
    return -1
  is_text = isinstance(y, str)
  if is_text:
    return x + len(y.upper())
  assert not isinstance(y, list), 'no lists'
  return x + y
)";
  CHECK(outcome_of(source, {Datum(), 1}) == "-1");
  CHECK(outcome_of(source, {1, "abc"}) == "4");
  CHECK(outcome_of(source, {1, 5}) == "6");
  CHECK(outcome_of(source, {1, Datum::new_list({})}) == Contains("AssertionError: no lists"));
  CHECK(outcome_of("def f(x: int | None):\n  if x is None:\n    x = 3\n  return x + 1",
                   {Datum()}) == "4");
  CHECK(outcome_of("def f(x: Any):\n  return x + 1 if isinstance(x, int) else 0", {2}) == "3");
  CHECK(outcome_of("def f(x: Optional[int]):\n  return x + 1") ==
        Contains("no overload of aten::add takes (Optional[int], int)"));
}

TEST_CASE("a branch on a constant is not compiled") {
  Script script(R"(
DEBUG = False
def f(x: int):
  if DEBUG or not torch.jit.is_scripting() or x is None or isinstance(x, str):
    import os
  elif torch.overrides.has_torch_function_unary(x) and undefined:
    yield 1
  return x
)");
  CHECK(script.compile().graph.body.nodes.empty());
}

TEST_CASE("a comparison of constants is a constant") {
  CHECK(outcome_of("def f():\n  return undefined if 2 > 5 or 1 == 2.0 or 'a' != 'a' else 1") ==
        "1");
}

TEST_CASE("min and max take any number of numbers, and sum takes no tensors") {
  CHECK(value_of("min(3, 1, 2), max(1, 2.5, 2), max([4, 5])") == "(1, 2.5, 5)");
  CHECK(value_of("sum([torch.ones(())])") == Contains("sum() adds numbers"));
}

TEST_CASE("calls take keywords and defaults, and convert as TorchScript does") {
  CHECK(outcome_of(R"(
def g(a: int, b: float = 0.5, *, sizes: BroadcastingList2[int] = 1, rest: List[str] = []):
  return a, b, sizes, rest
def f():
  return g(1), g(b=1.5, a=2, sizes=(3, 4), rest=['x']), g(*(3, 2.5), sizes=7, rest=[])
)") == "((1, 0.5, [1, 1], []), (2, 1.5, [3, 4], [x]), (3, 2.5, [7, 7], []))");
}

TEST_CASE("type comments and quoted annotations give types") {
  CHECK(outcome_of(R"(
def g(a, b):
  # type: (int, List[str]) -> str
  return b[a]
def f() -> "Optional[str]":
  return g(1, ['x', 'y'])
)") == "y");
}

TEST_CASE("each overload has a body of its own") {
  CHECK(outcome_of(R"(
def g(x: int) -> int: ...
def g(x: List[str]) -> int: ...
@overloaded
def g(x):
  return x + 1 if isinstance(x, int) else len(x[0])
def f():
  return g(1), g(['abc'])
)") == "(2, 3)");
}

TEST_CASE("a function with an annotated result may call itself") {
  CHECK(outcome_of("def f(n: int) -> int:\n  return 1 if n < 2 else n * f(n - 1)", {5}) == "120");
  CHECK(outcome_of("def f(n: int):\n  return f(n)") == Contains("its result needs an annotation"));
}

TEST_CASE("inner functions read the variables around them, and fork runs at once") {
  CHECK(outcome_of(R"(
def f(n: int):
  def work():
    return n * 2
  shift = lambda k: k + n
  futures = [fork(work), torch.jit.fork(shift, 1)]
  return [torch.wait(future) for future in futures]
)",
                   {4}) == "[8, 5]");
}

TEST_CASE("with runs __exit__ however the block is left") {
  CHECK(outcome_of(R"(
class Trace:
  def __init__(self, log: List[str]):
    self.log = log
  def __enter__(self) -> int:
    self.log.append('in')
    return len(self.log)
  def __exit__(self, kind: Any, value: Any, traceback: Any):
    self.log.append('out')
def f():
  log: List[str] = []
  for i in range(3):
    with Trace(log) as n, torch.no_grad():
      if i == 1:
        break
      doubled = n * 2
    log.append(str(doubled))
  return log
)") == "[in, out, 2, in, out]");
}

TEST_CASE("tensors are indexed with ints, slices, None, an ellipsis, tensors and lists") {
  const auto indexed = [](const std::string& index) {
    return outcome_of("def f():\n  x = torch.arange(24).view(2, 3, 4)\n  y = x[" + index +
                      "]\n  return y.shape, int(y.sum())");
  };
  CHECK(indexed("1, -1") == "([4], 86)");
  CHECK(indexed(":, 1:, ::2") == "([2, 2, 2], 104)");
  CHECK(indexed("..., 0, None") == "([2, 3, 1], 60)");
  CHECK(indexed("None, 0, ..., 1:3") == "([1, 3, 2], 33)");
  CHECK(indexed("x > 21") == "([2], 45)");
  CHECK(indexed(":, [0, 2], 1") == "([2, 2], 44)");
  CHECK(indexed("0, ..., torch.tensor([3])") == "([3, 1], 21)");
  CHECK(indexed("slice(None, 1), slice(1, None, 2)") == "([1, 1, 4], 22)");
  CHECK(indexed("'a'") == Contains("not with str"));
  CHECK(indexed("..., ...") == Contains("only one ellipsis"));
}

TEST_CASE("elements of a tensor are assigned through the same indices") {
  CHECK(outcome_of(R"(
def f():
  x = torch.zeros(2, 3, dtype=4)
  x[0] = 1
  x[1, 1:] = torch.tensor([5, 6])
  x[x == 0] = -2
  x[:, 0] += 10
  x[0, 1:] = [7, 8]
  x *= 2
  result: List[List[int]] = x.tolist()
  return result
)") == "[[22, 14, 16], [16, 10, 12]]");
}

TEST_CASE("a number may come before a tensor, and results keep their names") {
  CHECK(value_of("float(1 - torch.tensor(0.25)), float(1 / torch.tensor(8.0))") == "(0.75, 0.125)");
  CHECK(value_of("bool(2 < torch.tensor(3)), int(7 // torch.tensor(2))") == "(True, 3)");
  CHECK(value_of("int(torch.tensor([1, 9, 3]).max(dim=0).indices)") == "1");
  CHECK(value_of("torch.ones(2, 3).T.shape, torch.ones([]).long().dtype") == "([3, 2], 4)");
}

TEST_CASE("operators become plain calls, with constant lists as constants") {
  Script script(R"(
def f(x: Tensor):
  kernel = (2, 2)
  y = torch.max_pool2d(x, kernel, 1, ceil_mode=True).permute(0, 2, 1)
  return ops.aten.sum.dim_IntList(y.to(6) + 1, [0])
)");
  const keyrail::model::Block& body = script.compile().graph.body;
  CHECK(names_of(body, NodeKind::call) == Names{"aten::max_pool2d", "aten::permute",
                                                "aten::to.dtype", "aten::add.Scalar",
                                                "aten::sum.dim_IntList"});
  CHECK(body.nodes.size() == 5);
}

TEST_CASE("the dialect of archives compiles") {
  Script script(R"(
def f(x: Optional[int]) -> int:
  _0 = uninitialized(int)
  _1 = annotate(List[int], [])
  if torch.__isnot__(x, None):
    x0 = unchecked_cast(int, x)
  else:
    ops.prim.RaiseException(torch.format("no {}", x), "builtins.ValueError")
    x0 = _0
  for _2 in range(torch.__range_length(0, x0, 2)):
    _3 = torch.append(_1, torch.__derive_index(_2, 0, 2))
  size = ops.prim.NumToTensor(torch.len(_1))
  return torch.add(annotate(int, size), _1[-1])
)");
  script.host->is_archived = true;
  CHECK(script.run("f", {5}) == "7");
  CHECK(script.run("f", {Datum()}) == Contains("builtins.ValueError: no None"));
}

TEST_CASE("the host can put a function in an operator's place") {
  CHECK(outcome_of(R"(
def old_div(a: Tensor, b: Tensor):
  return torch.div(a, b, rounding_mode='trunc')
def f():
  return int(torch.div(torch.tensor(7), torch.tensor(2)) * 2), torch.div(7, 2)
)") == "(6, 3.5)");
}

TEST_CASE("only what is called is compiled") {
  Script script("def idle(): pass\ndef g(): return 1\ndef f(): return g() + g()");
  CHECK(script.run() == "2");
  CHECK(script.host->asked == Names{"f", "g"});
}
