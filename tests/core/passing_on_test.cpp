// What a mode can count on when it passes a call on.
#include <thread>

#include "test_plugins.hpp"

using kr::Level;
using kr::Tensor;

namespace {

// Runs `toy::inc` with its own argument offered as the destination.
kr::Results increment_in_place(const Tensor& x) { return inc().call_boxed({{kr::box(x)}}, x); }

}  // namespace

TEST_CASE("a dispatch mode finds the arguments whole afterwards, unless it allows otherwise") {
  struct Rereading : kr::Mode {
    Rereading(bool allows, float& seen) : allows(allows), seen(seen) {}
    kr::Results handle(kr::Call& call) override {
      kr::Results results = call.proceed();
      seen = number_in(call.arg<Tensor>(0));
      return results;
    }
    bool allows_in_place() const override { return allows; }

    bool allows;
    float& seen;
  };
  for (const bool allows : {false, true}) {
    float seen = 0;
    const kr::ModeGuard guard("rereading", std::make_unique<Rereading>(allows, seen));
    CHECK(number_in(increment_in_place(number(1)).tensor()) == 2);
    CHECK(seen == (allows ? 2 : 1));
  }
}

TEST_CASE("a mode can empty the result slots before it passes the call on") {
  const auto emptying = enter(Level::dispatch, [](kr::Call& call) {
    call.take_slots();
    return call.proceed();
  });
  CHECK(number_in(inc().call(number(1))) == 2);
}

TEST_CASE("the results of two passes are both kept") {
  for (const Level level : {Level::function, Level::dispatch}) {
    Lines seen;
    const auto inner = record("inner", level, seen);
    const auto twice = enter(level, [](kr::Call& call) {
      kr::Results first = call.proceed();
      const kr::Results second = call.proceed();
      CHECK_FALSE(first.tensor().is(second.tensor()));
      CHECK(number_in(second.tensor()) == 2);
      return first;
    });
    CHECK(number_in(inc().call(number(1))) == 2);
    CHECK(seen.size() == 2);
  }
}

TEST_CASE("threads that stack the same modes in opposite orders take turns without deadlock") {
  inc();
  int calls = 0;
  const auto count = [&](kr::Call& call) {
    const int before = calls;
    std::this_thread::yield();
    calls = before + 1;
    return call.proceed();
  };
  const auto first = enter(Level::dispatch, count);
  const auto second = enter(Level::dispatch, count);
  const auto work = [](kr_mode* outer, kr_mode* inner) {
    const kr::ModeGuard entered_first(outer);
    const kr::ModeGuard entered_last(inner);
    for (int i = 0; i < 100; ++i) {
      inc().call(number(0));
    }
  };
  std::thread forwards(work, first.raw(), second.raw());
  std::thread backwards(work, second.raw(), first.raw());
  forwards.join();
  backwards.join();
  CHECK(calls == 400);
}
