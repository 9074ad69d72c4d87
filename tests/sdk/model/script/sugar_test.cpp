// One pair of cases for each kind of sugared value: what it gives, and how it refuses.
#include "outcomes.hpp"

using namespace keyrail::script;

namespace {

const std::string layers = R"(
class Add(Module):
  weight: Parameter
  amount: int = 1
  def forward(self, x: int) -> int:
    return x + self.amount
class Twice(Module):
  factor = 2
  def forward(self, x: int) -> int:
    return x * self.factor
class Other(Module):
  def forward(self, x: str) -> int:
    return 0
class Layer(ModuleInterface):
  def forward(self, x: int) -> int:
    pass
class Chain(Sequential):
  a: Add
  b: Twice
  c: Add
  def forward(self, x: int):
    for module in self:
      x = module(x)
    return x
class Table(ModuleDict):
  add: Add
  twice: Twice
class Mixed(ModuleList):
  fits: Add
  odd: Other
class Weights(ParameterList):
  a: Parameter
  b: Parameter
class Named(ParameterDict):
  a: Parameter
  b: Parameter
class M(Module):
  scale: Parameter
  seen: Buffer
  calls: int = 0
  chain: Chain
  table: Table
  limit = (3, 'c')
)";

doctest::String forward(const std::string& body, const std::string& attributes = "") {
  return outcome_of(layers + attributes + "  def forward(self, i: int):\n    " + body, {1});
}

}  // namespace

TEST_CASE("a module has attributes, constants and methods") {
  CHECK(forward("self.calls += 2\n    return self.calls, self.limit, self.chain(i)") ==
        "(2, (3, c), 5)");
  CHECK(forward("return hasattr(self, 'chain'), hasattr(self, 'x'), getattr(self, 'x', 7)") ==
        "(True, False, 7)");
  CHECK(forward("return [isinstance(m, Add) for m in self.chain]") == "[True, False, True]");
  CHECK(forward("return self.layer(4)", "  layer: Layer = Twice\n") == "8");
  CHECK(forward("return self.nothing") == Contains("the module test.M has no attribute 'nothing'"));
  CHECK(forward("self.calls = 'a'") == Contains("the attribute 'calls' must be int, not str"));
  CHECK(forward("self.limit = 1") == Contains("it is a constant"));
  CHECK(forward("self.fresh = 1") == Contains("only __init__ can add one"));
  CHECK(forward("self.chain = self.chain") == Contains("cannot be replaced"));
  CHECK(forward("return self.table(1)") == Contains("has no forward method"));
  CHECK(forward("return Add()") == Contains("make it in __init__"));
}

TEST_CASE("modules of one type share their code") {
  Script script(layers);
  const ClassPtr chain = script.compiler.type("Chain", 0).definition();
  std::vector<const Procedure*> callees;
  for (const keyrail::model::Node& node : script.compiler.call(chain)->graph.body.nodes) {
    if (node.callee != nullptr) {
      callees.push_back(node.callee);
    }
  }
  REQUIRE(callees.size() == 3);
  CHECK(callees[0] == callees[2]);
  CHECK(callees[0] != callees[1]);
}

TEST_CASE("calling a module runs its pre-hooks, forward and its hooks") {
  const std::string hooked = R"(
  def pre_hook_1(self, inputs: Tuple[int]):
    return inputs[0] + 1
  def pre_hook_2(self, inputs: Tuple[int]):
    pass
  def forward(self, x: int):
    return x * 10
  def hook(self, inputs: Tuple[int], output: int):
    return output, inputs[0]
)";
  CHECK(outcome_of("class M(Module):" + hooked, {1}) == "(20, 2)");
  CHECK(outcome_of("class H(Module):" + hooked +
                   "class M(Module):\n  h: H\n  def forward(self):\n"
                   "    return self.h(x=2), self.h.forward(2)") == "((30, 3), 20)");
  CHECK(outcome_of("class M(Module):" + hooked +
                   "  def pre_hook_3(self, inputs: Tuple[int]):\n    return 'a'") ==
        Contains("the result of a pre-hook must be Tuple[int], not Tuple[str]"));
}

TEST_CASE("module lists and dicts are unrolled, indexed and sliced") {
  CHECK(forward("return len(self.chain), self.chain[-2](5), self.chain[1:](5)") == "(3, 10, 11)");
  CHECK(forward("return [m(n) for n, m in enumerate(self.chain[::2], 10)]") == "[11, 12]");
  CHECK(forward("return [a(b(3)) for a, b in zip(self.chain, self.table.values())]") == "[5, 12]");
  CHECK(forward("return self.table['twice'](4), 'add' in self.table, [k for k in self.table]") ==
        "(8, True, [add, twice])");
  CHECK(forward("return self.chain[3]") == Contains("index 3 is out of range for a module list"));
  CHECK(forward("return self.table['x']") == Contains("has no key 'x'"));
  CHECK(forward("return self.chain[i:]") == Contains("must have constant bounds"));
  CHECK(forward("return [0 for m in zip(self.chain, [1])]") == Contains("cannot be zipped"));
}

TEST_CASE("a run-time index needs an interface that every member fits") {
  CHECK(forward("layer: Layer = self.chain[i]\n    return layer.forward(21)") == "42");
  CHECK(forward("layer: Layer = self.table['add' if i else 'twice']\n    return layer(21)") ==
        "22");
  CHECK(forward("return self.chain[i](1)") == Contains("annotated with an interface"));
  const doctest::String misfit = forward("layer: Layer = self.mixed[i]", "  mixed: Mixed\n");
  CHECK(misfit == Contains("the member 'odd' must be test.Layer"));
  CHECK(misfit == Contains("its method 'forward' is"));
}

TEST_CASE("views list a module's members in PyTorch's order") {
  CHECK(forward("return [n for n, m in self.named_modules()]") ==
        "[, chain, chain.a, chain.b, chain.c, table, table.add, table.twice]");
  CHECK(forward("return [n for n, p in self.named_parameters()]") ==
        "[scale, chain.a.weight, chain.c.weight, table.add.weight]");
  CHECK(forward("return [(n, int(b)) for n, b in self.named_buffers()]") == "[(seen, 2)]");
  CHECK(forward("return [m(3) for m in self.chain.children()], len(self.modules())") ==
        "([4, 6, 4], 8)");
  CHECK(forward("return [(k, m(3)) for k, m in self.table.items()], list(self.table.keys())") ==
        "([(add, 4), (twice, 6)], [add, twice])");
  CHECK(forward("return self.named_parameters(recurse=False)") ==
        Contains("named_parameters() takes no argument 'recurse'"));
  CHECK(forward("return self.table.keys(1)") == Contains("keys() takes 0 arguments"));
}

TEST_CASE("parameters are a list of tensors, and so are parameter lists and dicts") {
  const std::string held = "  weights: Weights\n  named: Named\n";
  CHECK(forward("return torch.stack(self.parameters()).shape") == "[4]");
  CHECK(forward("return int(self.weights[i]), [int(w) for w in self.weights]", held) ==
        "(2, [1, 2])");
  CHECK(forward("return int(self.named['b']), [k for k, v in self.named.items()]", held) ==
        "(2, [a, b])");
  CHECK(forward("return self.parameters(False)") == Contains("parameters() takes 0 arguments"));
  CHECK(forward("self.weights[0] = self.scale", held) == Contains("cannot be assigned"));
}

TEST_CASE("a name space gives the host's members, and torch.cuda the backend's streams") {
  Script script(R"(
def helper(): return 5
def f(): return F.helper(), F.relu(torch.ones(1)).shape
def wrong(): return F.nothing
def streams():
  side = torch.cuda.Stream()
  with torch.cuda.stream(side):
    done = side.record_event()
  torch.cuda.current_stream().wait_event(done)
  torch.cuda.synchronize()
  return done.query(), torch.cuda.is_available()
def wrong_stream():
  with torch.cuda.stream(1):
    pass
)");
  script.host->extras["F"] = {HostKind::name_space, "torch.nn.functional"};
  script.host->extras["relu"] = {HostKind::builtin, "torch.relu"};
  CHECK(script.run() == "(5, [1])");
  CHECK(script.run("streams") == "(True, False)");
  CHECK(script.run("wrong") == Contains("torch.nn.functional has no attribute 'nothing'"));
  CHECK(script.run("wrong_stream") == Contains("the stream must be Stream, not int"));
}

TEST_CASE("a boolean dispatch picks a function by a constant flag") {
  Script script(R"(
def plain(x: int, both: bool = False): return x
def paired(x: int, both: bool = False): return x, x
def f(): return pick(1), pick(2, True), pick(3, both=True)
def wrong(flag: bool): return pick(1, flag)
)");
  script.host->extras["pick"] = {
      .kind = HostKind::boolean_dispatch,
      .name = "pick",
      .items = {*script.host->global(0, "plain"), *script.host->global(0, "paired"),
                HostObject{.handle = 1, .value = false, .key = "both"}}};
  CHECK(script.run() == "(1, (2, 2), (3, 3))");
  CHECK(script.run("wrong") == Contains("'both' of pick decides the type of its result"));
}

TEST_CASE("a class has the attributes that __init__ assigns, methods and operators") {
  const std::string box = R"(
class Box:
  def __init__(self, n: int = 1):
    self.n = n
    self.note: Optional[str] = None
  def __add__(self, other: "Box"):
    return Box(self.n + other.n)
  def __eq__(self, other: "Box"):
    return self.n == other.n
  def __len__(self):
    return self.n
  def __getitem__(self, i: int):
    return self.n * i
  @property
  def half(self):
    return self.n // 2
  @half.setter
  def half(self, value: int):
    self.n = value * 2
  @staticmethod
  def unit():
    return 1
  @classmethod
  def of(cls, s: str):
    return cls(int(s))
class Sized(Interface):
  def __len__(self) -> int:
    pass
def size(x: Sized):
  return x.__len__()
def f():
  )";
  CHECK(outcome_of(box + "b = Box() + Box.of('4')\n  b.half += 1\n  b.note = 'x'\n"
                         "  return b.n, b[2], b != Box(6), bool(Box(0)), b.unit(), size(b)") ==
        "(6, 12, False, False, 1, 6)");
  CHECK(outcome_of(box + "return Box('a')") == Contains("'n' must be int, not str"));
  CHECK(outcome_of(box + "return Box() - 1") == Contains("needs a method __sub__"));
  CHECK(outcome_of(box + "return Box()()") == Contains("cannot be called"));
  CHECK(outcome_of("class C:\n  def __init__(self, c: bool):\n    if c:\n      self.x = 1\n"
                   "def f(): return C(True)") == Contains("cannot be inside an if"));
}

TEST_CASE("named tuples and enums are built, read and compared") {
  const std::string types = R"(
class Point(NamedTuple):
  x: int
  y: Optional[int] = None
class Color(Enum):
  RED = 'r'
  BLUE = 'b'
def f():
  return )";
  CHECK(outcome_of(types + "Point(1).y, Point(y=2, x=3).x, Point(4, 5)[1]") == "(None, 3, 5)");
  CHECK(outcome_of(types + "[(c.name, c.value, c == Color.BLUE) for c in Color]") ==
        "[(RED, r, False), (BLUE, b, True)]");
  CHECK(outcome_of(types + "Point()") == Contains("the argument 'x' is missing"));
  CHECK(outcome_of(types + "Point(1).z") == Contains("has no attribute 'z'"));
  CHECK(outcome_of(types + "Color.GREEN") == Contains("has no attribute 'GREEN'"));
  CHECK(outcome_of("class E(Enum):\n  A = 1\n  B = 'b'\ndef f(): return E.A") ==
        Contains("must be all ints, all floats or all strings"));
}

TEST_CASE("raise keeps the qualified class and the message") {
  const std::string start = "class Mine(Exception):\n  pass\ndef f():\n  raise ";
  CHECK(outcome_of(start + "Mine(f'got {1 + 1}')") == Contains("test.Mine: got 2"));
  CHECK(outcome_of(start + "ValueError('a', 3)") == Contains("builtins.ValueError: (a, 3)"));
  CHECK(outcome_of(start + "KeyError") == Contains("builtins.KeyError"));
  CHECK(outcome_of(start + "'text'") == Contains("only an exception can be raised"));
  CHECK(value_of("ValueError('a')") == Contains("cannot be used as a value"));
}

TEST_CASE("a slice can be kept in a variable and used as an index") {
  CHECK(outcome_of("def f(n: int):\n  s = slice(n, None, 2)\n"
                   "  return [0, 1, 2, 3][s], 'abcd'[slice(n)], s.start",
                   {1}) == "([1, 3], a, 1)");
  CHECK(value_of("slice('a')") == Contains("a slice's bound must be int, not str"));
  CHECK(value_of("slice(1)") == Contains("a slice cannot be used as a value"));
}

TEST_CASE("an ignored function is called back, an unused one raises, and the rest is refused") {
  Script script(R"(
@ignore
def twice(n: int) -> int:
  import anything
@unused
def never(*whatever):
  yield
def f(n: int):
  if n > 5:
    return never(n)
  return twice(n) + 1
def wrong():
  return REGISTRY['a']
)");
  script.host->extras["REGISTRY"] = {HostKind::opaque, "a Python dict"};
  CHECK(script.run("f", {3}) == "7");
  CHECK(script.run("f", {6}) == Contains("never is marked as unused"));
  CHECK(script.run("wrong") ==
        Contains("a Python dict. Pass it in as an argument, or make it a constant"));
}
