#include <thread>

#include "test_plugins.hpp"

using kr::Level;
using kr::Tensor;

TEST_CASE("function modes see the call as written, and dispatch modes see the kernels") {
  Lines seen;
  const auto d1 = record("d1", Level::dispatch, seen);
  const auto f1 = record("f1", Level::function, seen);
  const auto d2 = record("d2", Level::dispatch, seen);
  const auto f2 = record("f2", Level::function, seen);
  CHECK(number_in(inc2().call(number(0))) == 2);
  CHECK(seen == Lines{"f2 toy::inc2", "f1 toy::inc2", "d2 toy::inc", "d1 toy::inc", "d2 toy::inc",
                      "d1 toy::inc"});
}

TEST_CASE("a handler's own calls reach only the modes entered before it") {
  for (const Level level : {Level::function, Level::dispatch}) {
    Lines seen;
    const auto below = record("below", level, seen);
    const auto twice =
        enter(level, [](kr::Call& call) { return inc().call(call.proceed().tensor()); });
    const auto above = record("above", level, seen);
    CHECK(number_in(inc().call(number(0))) == 2);
    CHECK(seen == Lines{"above toy::inc", "below toy::inc", "below toy::inc"});
  }
}

TEST_CASE("a mode can pass a call on twice, or with other arguments") {
  for (const Level level : {Level::function, Level::dispatch}) {
    const auto mode = enter(level, [](kr::Call& call) {
      const kr::Results first = call.proceed();
      const kr::Results second = call.proceed();
      CHECK_FALSE(first.tensor().is(second.tensor()));
      return call.proceed({second.begin(), 1});
    });
    CHECK(number_in(inc().call(number(0))) == 2);
  }
}

TEST_CASE("a mode can run a decomposition with itself still active") {
  Lines seen;
  const auto mode = enter(Level::function, [&](kr::Call& call) {
    seen.emplace_back(call.op().name());
    std::optional<kr::Results> results = call.decompose();
    return results ? std::move(*results) : call.proceed();
  });
  CHECK(number_in(inc2().call(number(0))) == 2);
  CHECK(seen == Lines{"toy::inc2", "toy::inc", "toy::inc"});
}

TEST_CASE("the stack is as it was after a handler fails or returns a misfit") {
  for (const Level level : {Level::function, Level::dispatch}) {
    int calls = 0;
    const auto mode = enter(level, [&](kr::Call& call) -> kr::Results {
      if (++calls == 1) {
        kr::fail(kr::ErrorKind::value, "not today");
      }
      return calls == 2 ? kr::Results(kr::Value(7)) : call.proceed();
    });
    CHECK(error_of([] { inc().call(number(0)); }) == "toy::inc: not today");
    CHECK(error_of([] { inc().call(number(0)); }) == Contains("\"custom\" returned an int"));
    CHECK(number_in(inc().call(number(0))) == 1);
    CHECK(calls == 3);
  }
}

TEST_CASE("a function mode that declines does not hand the call to the next mode") {
  Lines seen;
  const auto below = record("below", Level::function, seen);
  const auto mode = enter(Level::function, [](kr::Call& call) { return call.decline(); });
  CHECK(error_of([] { inc().call(number(0)); }) == Contains("\"custom\" declined"));
  CHECK(seen.empty());
}

TEST_CASE("a dispatch mode that declines passes the call on") {
  Lines seen;
  const auto below = record("below", Level::dispatch, seen);
  const auto mode = enter(Level::dispatch, [](kr::Call& call) { return call.decline(); });
  CHECK(number_in(inc().call(number(0))) == 1);
  CHECK(seen == Lines{"below toy::inc"});
}

TEST_CASE("an excluded key switches off its modes, those entered later too") {
  Lines seen;
  const auto dispatch = record("d", Level::dispatch, seen);
  const kr::ExcludeKeys off(KR_KEY_FUNCTION_MODE);
  const auto function = record("f", Level::function, seen);
  inc().call(number(0));
  CHECK(seen == Lines{"d toy::inc"});
}

TEST_CASE("leaving out of order, or from another thread, fails and changes nothing") {
  Lines seen;
  auto first = record("first", Level::dispatch, seen);
  auto second = record("second", Level::dispatch, seen);
  CHECK(error_of([&] { first.leave(); }) == Contains("\"second\" is the one entered last"));
  std::thread([&] {
    CHECK(error_of([&] { second.leave(); }) == Contains("not entered here"));
  }).join();
  inc().call(number(0));
  second.leave();
  first.leave();
  inc().call(number(0));
  CHECK(seen == Lines{"second toy::inc", "first toy::inc"});
}

TEST_CASE("a new thread starts clean, and threads that share a mode take turns") {
  inc();
  int calls = 0;
  const auto counting = enter(Level::dispatch, [&](kr::Call& call) {
    const int before = calls;
    std::this_thread::yield();
    calls = before + 1;
    return call.proceed();
  });
  kr_mode* snapshot = nullptr;
  REQUIRE(kr::api().mode_stack(KR_LEVEL_DISPATCH, &snapshot, 1) == 1);
  const auto work = [&] {
    inc().call(number(0));
    const kr::ModeGuard shared(snapshot);
    for (int i = 0; i < 200; ++i) {
      inc().call(number(0));
    }
  };
  std::thread first(work);
  std::thread second(work);
  first.join();
  second.join();
  CHECK(calls == 400);
}

TEST_CASE("a mode's options are checked against its manifest") {
  static kr::ModeOptions given;
  struct Tuned : kr::Mode {
    explicit Tuned(const kr::ModeOptions& options) { given = options; }
    kr::Results handle(kr::Call& call) override { return call.proceed(); }
    void leave() override {
      if (given.contains("file")) {
        kr::fail(kr::ErrorKind::io, "the disk is full");
      }
    }
  };
  install("tuned", R"("provides": {"modes": ["tuned"]}, "options": {"tuned": {
            "speed": {"description": "", "choices": ["slow", "fast"], "default": "slow"},
            "file": {"description": ""}}})",
          [](kr::Plugin& plugin) { plugin.add_mode<Tuned>("tuned"); });

  kr::ModeGuard("tuned").leave();
  CHECK(given == kr::ModeOptions{{"speed", "slow"}});
  kr::ModeGuard mode("tuned:speed=fast", {{"file", "a,b=c"}});
  CHECK(given == kr::ModeOptions{{"speed", "fast"}, {"file", "a,b=c"}});
  CHECK(error_of([&] { mode.leave(); }) == "the disk is full");
  CHECK(kr::api().mode_stack(KR_LEVEL_DISPATCH, nullptr, 0) == 0);

  CHECK(error_of([] { kr::ModeGuard("tuned:sped=1"); }) == Contains("its options: file, speed"));
  CHECK(error_of([] { kr::ModeGuard("tuned:speed=1"); }) == Contains("its choices: slow, fast"));
  CHECK(error_of([] { kr::ModeGuard("tuned:speed"); }) == Contains("has no value"));
  CHECK(error_of([] { kr::ModeGuard("untuned"); }) == Contains("available modes: "));
  CHECK(error_of([] { kr::ModeGuard("untuned"); }) == Contains(", tuned"));
}
