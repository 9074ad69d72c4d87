// Schemas, arguments and the choice of what serves a call.
#include "test_plugins.hpp"

using kr::DType;
using kr::Tensor;

namespace {

// Declares an operator whose decomposition gives its arguments as text.
kr::Operator echo(const std::string& parameters, uint32_t flags = 0) {
  static int count = 0;
  const std::string name = kr::text("echo", count++);
  install(name, kr::text(R"("provides": {"operators": [")", name, "\"]}"), [=](kr::Plugin& plugin) {
    const auto describe = [](kr::Call& call) { return kr::describe(kr::box(call.args())); };
    plugin.add_operator(kr::text(name, "::f(", parameters, ") -> str"),
                        {.flags = flags, .decomposition = kr::closure(describe)});
  });
  return kr::Operator(name + "::f.default");
}

template <class... Args>
std::string seen_by(const kr::Operator& op, const Args&... args) {
  return std::string(op.call<kr::Value>(args...).template as<std::string_view>());
}

// Installs the namespace `name`, with kernels for the cpu.
void install_operators(const std::string& name, Start start) {
  install(name, kr::text(R"("provides": {"operators": [")", name, R"("], "kernels": ["cpu"]})"),
          std::move(start));
}

int released = 0;

struct Plan {
  int64_t answer = 1;
  ~Plan() { ++released; }
};

std::unique_ptr<Plan> only_pairs(const Tensor& /*out*/, const Tensor& x) {
  return x.numel() == 2 ? std::make_unique<Plan>() : nullptr;
}

}  // namespace

TEST_CASE("defaults are filled in from the schema") {
  const kr::Operator op = echo(
      "int a=-3, float b=1e-05, bool c=True, int[2] d=1, int[] e=[], str f='none', *, "
      "ScalarType? g=long, MemoryFormat h=contiguous_format, Scalar i=1, float j=1, Tensor? "
      "k=None, "
      "SymInt[2]? l=None, float[] m=[1, 2.5]");
  CHECK(seen_by(op) ==
        "[-3, 1e-05, True, [1, 1], [], 'none', int64, 0, 1, 1.0, None, None, [1.0, 2.5]]");
  CHECK(op.arguments()[5]->flags == KR_ARGUMENT_HAS_DEFAULT);
  CHECK((op.arguments()[6]->flags & KR_ARGUMENT_KEYWORD_ONLY) != 0);
  CHECK(std::string(op.arguments()[11]->type) == "SymInt[2]?");
}

TEST_CASE("values are converted to the kinds that the schema names") {
  const std::vector<kr_value> ints = {kr::box(4), kr::box(5)};
  const Tensor x = number(1);
  const std::vector<kr_value> maybe = {kr::box(x), kr_value{}};
  CHECK(seen_by(echo("float a, int[3] b, ScalarType c, Device d"), 2, 7, int{KR_FLOAT16}, "cpu") ==
        "[2.0, [7, 7, 7], float16, cpu]");
  CHECK(seen_by(echo("int[] a, float[] b, Tensor?[] c, Tensor[] d"), ints, Ints{1}, maybe,
                Ints{}) == "[[4, 5], [1.0], [float32[1], None], []]");
}

TEST_CASE("a number fills a Tensor argument") {
  CHECK(seen_by(echo("Tensor a, Tensor b, Tensor c"), 1, 2.5, true) ==
        "[int64[], float64[], bool[]]");
  CHECK(seen_by(echo("Tensor a", KR_OP_TAKES_NUMBERS), 2.5) == "[2.5]");
}

TEST_CASE("a wrong argument is named, with what was expected and given") {
  const kr::Operator op = echo("Tensor self, int dim, Tensor[] rest=[], ScalarType? dtype=None");
  const Tensor x = number(1);
  const std::vector<Tensor> with_none = {Tensor()};
  CHECK(error_of([&] { seen_by(op, x, 1.5); }) == Contains("\"dim\" must be int, got a float"));
  CHECK(error_of([&] { seen_by(op, Tensor(), 1); }) ==
        Contains("\"self\" must be Tensor, got None"));
  CHECK(error_of([&] { seen_by(op, x); }) == Contains("::f: argument \"dim\" is missing"));
  CHECK(error_of([&] { seen_by(op, x, 1, 2, 3, 4); }) == Contains("at most 4 arguments, got 5"));
  CHECK(error_of([&] { seen_by(op, x, 1, with_none); }) == Contains("\"rest\" must be Tensor[]"));
  CHECK(error_of([&] { seen_by(op, x, 1, Ints{}, 99); }) == Contains("99, which is no supported"));
  CHECK(error_of([&] { seen_by(op, x, kr_value{77, 0, {}}); }) == Contains("unknown kind"));
}

TEST_CASE("a bad schema is refused with its column") {
  CHECK(error_of([] { echo("Tensr a"); }) == Contains("there is no type Tensr at column"));
  CHECK(error_of([] { echo("int a, int a"); }) == Contains("two arguments are named a"));
  CHECK(error_of([] { echo("int a=None"); }) == Contains("the default of a is no int"));
  CHECK(error_of([] { echo("int[] a=[1.5]"); }) == Contains("cannot hold a float"));
  CHECK(error_of([] { echo("str a='x"); }) == Contains("a string has no end"));
  CHECK(error_of([] { echo("int[999] a"); }) == Contains("at most 64"));
}

TEST_CASE("an unknown operator's error lists its overloads") {
  inc();
  CHECK(error_of([] { kr::Operator("toy::inc.Scalar"); }) == Contains("its overloads: toy::inc"));
  CHECK(error_of([] { kr::Operator("inc"); }) == Contains("namespace::name"));
  CHECK(error_of([] { kr::Operator("nowhere::f"); }) == Contains("operator namespace \"nowhere\""));
}

TEST_CASE("a destination is used when it fits, and replaced when it does not") {
  const Tensor x = number(1);
  const kr_value arg = kr::box(x);
  const Tensor fitting = number(0);
  const uint64_t version = fitting.storage().version();
  CHECK(inc().call_boxed({&arg, 1}, fitting).tensor().is(fitting));
  CHECK(number_in(fitting) == 2);
  CHECK(fitting.storage().version() > version);

  const Tensor other = Tensor::of<float>({0, 0});
  CHECK(sizes_of(inc().call_boxed({&arg, 1}, other).tensor()) == Ints{1});
  CHECK(number_in(other) == 0);
}

TEST_CASE("a written argument is the result, has its version raised, and may not be read-only") {
  install_operators("writes", [](kr::Plugin& plugin) {
    const char* schema = "writes::zero_(Tensor(a!) self) -> Tensor(a!)";
    plugin.add_operator(schema);
    plugin.kernels("cpu").add(schema,
                              [](const Tensor& out, const Tensor&) { *out.data<float>() = 0; });
  });
  const kr::Operator zero("writes::zero_");
  const Tensor x = number(3);
  CHECK(zero.call(x).is(x));
  CHECK(number_in(x) == 0);
  CHECK(x.storage().version() == 1);

  const auto fixed = kr::Storage::allocate(kr::Device(), 4, KR_STORAGE_READ_ONLY);
  CHECK(error_of([&] { zero.call(Tensor::over(fixed, DType::float32, {1})); }) ==
        Contains("read-only"));
}

TEST_CASE("kernels are tried by dtype and prepare, and then the decomposition") {
  install_operators("choice", [](kr::Plugin& plugin) {
    const char* schema = "choice::f(Tensor self) -> Tensor";
    plugin.add_operator(schema,
                        {.decomposition = kr::closure([](const Tensor&) { return number(3); })});
    plugin.kernels("cpu").add(
        schema, [](kr::Call& call, const Tensor&) { return number(call.prepared<Plan>().answer); },
        {.prepare = kr::prepare_with<only_pairs>});
    plugin.kernels("cpu").add(schema, [](const Tensor&) { return number(2); },
                              {.dtypes = kr::integer_dtypes});
  });
  const kr::Operator op("choice::f");
  CHECK(number_in(op.call(Tensor::of<int32_t>({0, 0}))) == 1);
  CHECK(released == 1);
  CHECK(number_in(op.call(Tensor::of<int32_t>({0}))) == 2);
  CHECK(number_in(op.call(Tensor::of<float>({0}))) == 3);
  CHECK(kr::route(op, kr::Device()).kind == kr::RouteKind::native);
  CHECK(kr::route(inc2(), kr::Device()).kind == kr::RouteKind::decomposed);
}

TEST_CASE("a kernel for an older schema serves only while the new arguments are at defaults") {
  install_operators("grown", [](kr::Plugin& plugin) {
    plugin.add_operator("grown::f(int a, int[2] b=1) -> int",
                        {.decomposition = kr::closure([](int64_t, kr::IntList) { return -1; })});
    plugin.kernels("cpu").add("grown::f(int a) -> int", [](int64_t a) { return a; });
  });
  const kr::Operator op("grown::f");
  CHECK(op.call<int64_t>(5) == 5);
  CHECK(op.call<int64_t>(5, Ints{1, 1}) == 5);
  CHECK(op.call<int64_t>(5, Ints{1, 2}) == -1);
}

TEST_CASE("a shape rule that declines has the adapter run") {
  install_operators("adapted", [](kr::Plugin& plugin) {
    const auto only_even = [](kr::Shapes& out, int64_t a) {
      if (a % 2 != 0) {
        out.decline();
      }
    };
    const auto round_up = [](kr::Call& call, int64_t a) { return call.op().call<int64_t>(a + 1); };
    plugin.add_operator("adapted::f(int a) -> int",
                        {.shape_rule = kr::closure(only_even), .adapter = kr::closure(round_up)});
    plugin.kernels("cpu").add("adapted::f(int a) -> int", [](int64_t a) { return a * 10; });
  });
  CHECK(kr::Operator("adapted::f").call<int64_t>(3) == 40);
}

TEST_CASE("a kernel's fault is an error that names its plugin and operator") {
  install_operators("faulty", [](kr::Plugin& plugin) {
    const auto add = [&](const std::string& name, auto kernel) {
      const std::string schema = "faulty::" + name + "() -> Tensor";
      plugin.add_operator(schema);
      plugin.kernels("cpu").add(schema.c_str(), kernel);
    };
    const auto returning = [](intptr_t status) {
      return kr_closure{[](void* state, const kr_call*, const kr_value*, kr_value*) {
                          return static_cast<kr_status>(reinterpret_cast<intptr_t>(state));
                        },
                        reinterpret_cast<void*>(status)};
    };
    add("throws", []() -> Tensor { throw std::out_of_range("too far"); });
    add("misfit", [] { return 1.5; });
    add("empty", returning(KR_OK));
    add("declines", returning(KR_DECLINED));
    add("silent", returning(KR_FAILED));
    add("nonsense", returning(-7));
  });
  const std::map<std::string, std::string> causes = {
      {"throws", "too far"},    {"misfit", "returned a float"},   {"empty", "returned None"},
      {"declines", "declined"}, {"silent", "without saying why"}, {"nonsense", "no status"}};
  for (const auto& fault : causes) {
    try {
      kr::Operator("faulty::" + fault.first).call();
      FAIL("no error from ", fault.first);
    } catch (const kr::Error& error) {
      CHECK(doctest::String(error.what()) == Contains(fault.second.c_str()));
      CHECK(error.plugin() == "faulty");
      CHECK(error.op() == "faulty::" + fault.first);
    }
  }
}

TEST_CASE("a decomposition that calls itself ends in an error") {
  install_operators("endless", [](kr::Plugin& plugin) {
    const auto again = [](kr::Call& call) { return call.op().call_boxed({}); };
    plugin.add_operator("endless::f() -> ()", {.decomposition = kr::closure(again)});
  });
  CHECK(error_of([] { kr::Operator("endless::f").call<void>(); }) ==
        Contains("more than 200 deep"));
  CHECK(number_in(inc2().call(number(0))) == 2);
}

TEST_CASE("tensors on two devices are refused by argument") {
  kr::add_search_folder(PLAIN_FOLDER);
  install_operators(
      "pair", [](kr::Plugin& plugin) { plugin.add_operator("pair::f(Tensor a, Tensor b) -> ()"); });
  const Tensor away = Tensor::empty({1}, DType::float32, "plain:1");
  CHECK(error_of([&] { kr::Operator("pair::f").call<void>(number(1), away); }) ==
        Contains("got a on cpu, b on plain:1"));
  CHECK(error_of([&] { kr::Operator("pair::f").call<void>(number(1), number(1)); }) ==
        Contains("no kernel on device \"cpu\" takes these arguments of float32"));
}

TEST_CASE("a kernel is told the scope's threads, site and stream") {
  install_operators("context", [](kr::Plugin& plugin) {
    plugin.add_operator("context::f() -> str");
    plugin.kernels("cpu").add("context::f() -> str", [](kr::Call& call) {
      return kr::text(call.scope().threads, " ", call.site() ? call.site()->module_path : "-", " ",
                      call.stream() != nullptr);
    });
  });
  const kr::Operator op("context::f");
  {
    kr_site site{sizeof(kr_site), 3, "net.py", "layer1"};
    kr::Scope outer({.threads = 3});
    outer.set_stream(kr::Device(), reinterpret_cast<kr_stream>(&site));
    kr::Scope inner;
    inner.set_site(&site);
    CHECK(seen_by(op) == "3 layer1 True");
  }
  CHECK(seen_by(op) == "0 - False");
}

TEST_CASE("a backend's own layout is unpacked for kernels that did not ask for it") {
  static constexpr auto is_strided = [](const kr_value& /*result*/, const Tensor& x) {
    return x.raw()->layout == KR_LAYOUT_STRIDED;
  };
  // Layout 1 holds the negated element.
  struct Packing : ToyBackend {
    Tensor unpack(kr_stream /*stream*/, const Tensor& packed) override {
      Tensor strided = Tensor::empty({1}, DType::float32, packed.device());
      *strided.data<float>() = -number_in(packed);
      return strided;
    }
  };
  install("packing", R"("provides": {"devices": ["packing"], "operators": ["packing"]})",
          [](kr::Plugin& plugin) {
            plugin.add_backend("packing", std::make_unique<Packing>());
            const auto add = [&](const char* schema, uint32_t flags,
                                 decltype(kr_kernel_def::prepare) prepare = nullptr) {
              plugin.add_operator(schema);
              plugin.kernels("packing").add(schema, [](const Tensor& x) { return number_in(x); },
                                            {.prepare = prepare, .flags = flags});
            };
            add("packing::plain(Tensor x) -> float", 0);
            add("packing::aware(Tensor x) -> float", KR_KERNEL_TAKES_LAYOUTS);
            add("packing::write(Tensor(a!) x) -> float", 0);
            add("packing::view(Tensor(a) x) -> float", 0);
            add("packing::prepared(Tensor x) -> float", 0, kr::prepare_with<is_strided>);
          });
  const kr::Storage storage = kr::Storage::allocate("packing", 4);
  storage.copy_from(number(-5).storage(), 4);
  const int64_t one = 1;
  const kr_tensor_desc desc{sizeof(desc), KR_FLOAT32, {}, 1, &one, nullptr, 1, 0};
  kr_tensor* raw = nullptr;
  kr::check(kr::api().tensor_view(&desc, storage.raw(), 0, &raw));
  const Tensor packed = Tensor::adopt(raw);

  CHECK(kr::Operator("packing::plain").call<double>(packed) == 5);
  CHECK(kr::Operator("packing::aware").call<double>(packed) == -5);
  CHECK(kr::Operator("packing::prepared").call<double>(packed) == 5);

  storage.raw()->flags |= KR_STORAGE_CONSTANT;
  CHECK(kr::Operator("packing::view").call<double>(packed) == 5);
  CHECK(packed.raw()->layout == 1);
  storage.raw()->flags &= ~KR_STORAGE_CONSTANT;

  CHECK(kr::Operator("packing::write").call<double>(packed) == 5);
  CHECK(packed.raw()->layout == KR_LAYOUT_STRIDED);
}
