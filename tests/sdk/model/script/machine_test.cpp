#include "graph_builder.hpp"
#include "script/state.hpp"

#include <keyrail/discovery.hpp>

namespace keyrail::script {
namespace {

struct Bench {
  GraphBuilder function(size_t parameters, const std::string& name = "f") const {
    return {*program, name, parameters};
  }
  Datum run(const Procedure& procedure, Data arguments = {}) const {
    return Machine(program, settings).run(procedure, std::move(arguments));
  }
  doctest::String error(const Procedure& procedure, const Data& arguments = {}) const {
    return error_of([&] { run(procedure, arguments); });
  }

  std::shared_ptr<Program> program = std::make_shared<Program>();
  model::Settings settings{};
};

TEST_CASE_FIXTURE(Bench, "a loop's values are replaced all at once") {
  GraphBuilder f = function(1);
  const Ids last = f.compound(
      NodeKind::repeat, {f.constant(0), f.constant(1), f.parameter(0)}, 1, {[&](const Ids& v) {
        f.exit_if(f.builtin("aten::eq", {v[2], f.constant(0)}), NodeKind::leave, {v[0]});
        const Id left = f.builtin("aten::sub", {v[2], f.constant(1)});
        f.exit_if(f.builtin("aten::lt", {left, f.constant(1)}), NodeKind::next, {v[1], v[0], left});
        return Ids{v[1], f.builtin("aten::add", {v[0], v[1]}), left};
      }});
  CHECK(run(f.returning(last[0]), {50}).integer() == 12586269025);  // Fibonacci's fiftieth
}

TEST_CASE_FIXTURE(Bench, "a clean-up runs however its body is left, the innermost first") {
  GraphBuilder f = function(2);
  const auto note = [&](const char* word) {
    return [&f, word](const Ids&) {
      f.builtin("aten::append", {f.parameter(0), f.constant(word)});
      return Ids();
    };
  };
  const auto asked = [&](const char* way) {
    return f.builtin("aten::eq", {f.parameter(1), f.constant(way)});
  };
  const auto inner = [&](const Ids&) {
    f.exit_if(asked("break"), NodeKind::leave, {});
    f.exit_if(asked("return"), NodeKind::finish, {f.builtin("aten::len.list", {f.parameter(0)})});
    f.exit_if(asked("raise"), NodeKind::raise, {f.constant("no")}, "builtins.ValueError");
    return Ids();
  };
  const auto body = [&](const Ids&) {
    f.compound(NodeKind::with, {}, 0, {inner, note("inner")});
    note("after")({});
    return f.exit(NodeKind::leave, {});
  };
  const auto loop = [&](const Ids&) {
    f.compound(NodeKind::repeat, {}, 0, {body});
    return note("end")({});
  };
  f.compound(NodeKind::with, {}, 0, {loop, note("outer")});
  f.returning(f.constant(-1));

  const auto notes = [&](const char* way, const std::string& outcome) {
    const Datum log = Datum::new_list({});
    const auto attempt = [&] { fail(ErrorKind::value, to_text(run(f.procedure, {log, way}))); };
    CHECK(error_of(attempt) == Contains(outcome.c_str()));
    return to_text(log);
  };
  CHECK(notes("fall", "-1") == "[inner, after, end, outer]");
  CHECK(notes("break", "-1") == "[inner, end, outer]");
  CHECK(notes("return", "0") == "[inner, outer]");
  CHECK(notes("raise", "ValueError") == "[inner, outer]");
}

TEST_CASE_FIXTURE(Bench, "an exception keeps its class, its words and the calls that led to it") {
  GraphBuilder leaf = function(1, "Leaf.forward");
  leaf.exit(NodeKind::raise, {leaf.constant("too wide")}, "geometry.ShapeError");
  GraphBuilder net = function(1, "Net.forward");
  net.returning(net.invoke(leaf.procedure, {net.get(net.get(net.parameter(0), 0), 0)}));

  const Datum block = Datum::new_object(module_class("Block", {"0"}),
                                        {Datum::new_object(module_class("Leaf", {}), {})});
  const Datum root = Datum::new_object(module_class("Net", {"body"}), {block});
  name_modules(root);
  try {
    run(net.procedure, {root});
    FAIL("nothing was raised");
  } catch (const Raised& raised) {
    CHECK(raised.class_name() == "geometry.ShapeError");
    CHECK(raised.argument() == "too wide");
    CHECK(raised.message() ==
          "geometry.ShapeError: too wide\n"
          "  at body.0 (f.py:1) in Leaf.forward\n"
          "  called from f.py:3 in Net.forward");
  }
}

TEST_CASE_FIXTURE(Bench, "recursion stops at its limit, and the chain of calls is cut short") {
  GraphBuilder f = function(0);
  const std::string message = error(f.returning(f.invoke(f.procedure, {}))).c_str();
  CHECK(message.starts_with("calls nest more than 1000 deep"));
  CHECK(message.find("980 more calls") != std::string::npos);
}

TEST_CASE_FIXTURE(Bench, "a loop that never ends can be cancelled") {
  GraphBuilder f = function(0);
  f.compound(NodeKind::repeat, {}, 0, {[](const Ids&) { return Ids(); }});
  int reports = 0;
  settings.progress.user = &reports;
  settings.progress.function = [](void* count, kr_model_stage, uint64_t, uint64_t) {
    return guarded([&] {
      if (++*static_cast<int*>(count) == 100) {
        fail(ErrorKind::runtime, "enough");
      }
    });
  };
  CHECK(error(f.procedure) == Contains("enough"));
}

TEST_CASE_FIXTURE(Bench, "a constant list is a new list in each run, also behind a cast") {
  GraphBuilder f = function(0);
  const Id list = f.one(NodeKind::cast, {f.constant(IntList{1, 2})});
  f.builtin("aten::append", {list, f.constant(3)});
  Machine machine(program, settings);
  CHECK(to_text(machine.run(f.returning(list), {})) == "[1, 2, 3]");
  CHECK(to_text(machine.run(f.procedure, {})) == "[1, 2, 3]");
}

TEST_CASE_FIXTURE(Bench, "lists, dtypes as ints and names of devices reach an operator") {
  GraphBuilder f = function(3);
  const Id ones =
      f.call("aten::ones", {f.parameter(0), f.parameter(1), f.constant(Value()), f.parameter(2)});
  const Id both = f.call("aten::cat", {f.one(NodeKind::list, {ones, ones})});
  const Datum sizes = Datum::new_list({2, 3});
  const Datum pieces = run(f.returning(f.call("aten::unbind.int", {both})), {sizes, 7, "cuda:3"});
  CHECK(pieces.list().size() == 4);
  CHECK(text(pieces.list()[0].tensor()) == "float64[3]");
}

TEST_CASE_FIXTURE(Bench, "an unknown operator is refused early only where no run avoids it") {
  GraphBuilder odd = function(0);
  odd.returning(odd.call("acme::warp", {}));
  const auto caller = [&](NodeKind way_out) -> const Procedure& {
    GraphBuilder f = function(1);
    f.exit_if(f.parameter(0), way_out, {f.constant(1)});
    return f.returning(f.invoke(odd.procedure, {}));
  };
  const Procedure& may_return = caller(NodeKind::finish);
  CHECK(run(may_return, {true}).integer() == 1);
  CHECK(error(may_return, {false}) == Contains("reached the unsupported operator acme::warp"));
  CHECK(error(caller(NodeKind::raise), {true}) == Contains("needs 1 unsupported operator"));
}

TEST_CASE_FIXTURE(Bench, "a method is chosen by its object's class") {
  const ClassPtr known = module_class("Known", {});
  GraphBuilder method = function(1);
  program->add_method(known, "area", method.returning(method.constant(12)));
  GraphBuilder f = function(1);
  f.returning(f.add(NodeKind::method, "area", {f.parameter(0)}).outputs[0]);
  CHECK(run(f.procedure, {Datum::new_object(known, {})}).integer() == 12);
  CHECK(error(f.procedure, {Datum::new_object(module_class("Other", {}), {})}) ==
        Contains("Other has no method area"));
  CHECK(error(f.procedure, {3}) == Contains("int has no method area"));
}

TEST_CASE_FIXTURE(Bench, "a graph that is not well formed is refused") {
  GraphBuilder f = function(1);
  Id inner = 0;
  const auto define = [&](const Ids&) {
    inner = f.builtin("aten::neg", {f.parameter(0)});
    return Ids();
  };
  SUBCASE("a variable that is used outside its block") {
    f.compound(NodeKind::with, {}, 0, {define, define});
    CHECK(error(f.returning(inner), {1}) == Contains("is used where it is not defined"));
  }
  SUBCASE("a break outside a loop") {
    f.exit(NodeKind::leave, {});
    CHECK(error(f.procedure, {1}) == Contains("its leave node do not fit at f.py:1"));
  }
  SUBCASE("a return from a clean-up") {
    f.compound(NodeKind::with, {}, 0,
               {define, [&](const Ids&) { return f.exit(NodeKind::finish, {f.parameter(0)}); }});
    CHECK(error(f.procedure, {1}) == Contains("its finish node do not fit"));
  }
  SUBCASE("a block with too few results") {
    f.compound(NodeKind::branch, {f.parameter(0)}, 1, {define, define});
    CHECK(error(f.procedure, {1}) == Contains("its branch node do not fit"));
  }
}

TEST_CASE_FIXTURE(Bench, "a clone shares the weights, and copies a tensor that an entry writes") {
  GraphBuilder bump = function(1);
  bump.returning(bump.call("aten::add_.Scalar", {bump.parameter(0), bump.constant(1)}));
  GraphBuilder step = function(1);
  const Id first =
      step.builtin("aten::__getitem__.list", {step.get(step.parameter(0), 1), step.constant(0)});
  step.returning(step.invoke(bump.procedure, {step.call("aten::alias", {first})}));
  GraphBuilder read = function(1);
  const Id product =
      read.call("aten::mul.Scalar", {read.get(read.parameter(0), 0), read.constant(2)});
  const Id results = read.one(NodeKind::list, {});
  read.returning(read.builtin("aten::append", {results, read.call("aten::relu_", {product})}));

  const Datum root =
      Datum::new_object(module_class("M", {"weight", "counts"}),
                        {Tensor::of<float>({5}), Datum::new_list({Tensor::of<float>({0})})});
  CHECK_FALSE(writes_state({program, root, {{"read", &read.procedure}}}));
  const Bundle bundle{program, root, {{"read", &read.procedure}, {"step", &step.procedure}}};
  CHECK(writes_state(bundle));

  run(step.procedure, {root});
  const Datum clone = clone_state(bundle);
  CHECK(clone.record().items[0].identity() == root.record().items[0].identity());
  CHECK(run(step.procedure, {clone}).tensor().item().to<float>() == 2);
  CHECK(run(step.procedure, {root}).tensor().item().to<float>() == 2);
}

TEST_CASE_FIXTURE(Bench, "a script's streams and events are the backend's") {
  add_search_folder(DEFERRED_FOLDER);
  settings.device = Device("deferred");
  GraphBuilder f = function(1);
  const Id none = f.constant(Value());
  const Id usual = f.builtin("cuda::current_stream", {none});
  const Id side = f.builtin("cuda::Stream", {none, f.constant(0)});
  f.builtin("cuda::set_stream", {side});
  // The upload waits on the side stream until the event makes the usual one run it.
  const Id uploaded = f.builtin("aten::cuda", {f.parameter(0)});
  f.builtin("cuda::set_stream", {usual});
  f.builtin("cuda::wait_event", {usual, f.builtin("cuda::record_event", {side, none})});
  const Id values = f.builtin("prim::tolist", {uploaded});
  const Id differ =
      f.builtin("aten::ne", {f.builtin("cuda::id", {usual}), f.builtin("cuda::id", {side})});
  f.returning(f.one(NodeKind::tuple, {values, differ}));
  CHECK(to_text(run(f.procedure, {Tensor::of<int64_t>({4, 5})})) == "([4, 5], True)");
}

}  // namespace
}  // namespace keyrail::script
