// Rules 5 to 11 of docs/modes.md.
#include <keyrail/mode_stack.hpp>

#include <thread>

#include "test_plugins.hpp"

using kr::Level;
using kr::ModeRef;

namespace {

// Makes modes that note their name when they see a call, are left or are destroyed.
class Stage {
 public:
  explicit Stage(Level level = Level::dispatch) : level_(level) {}

  ModeRef make(const std::string& name) { return {name, std::make_unique<Noting>(name, *this)}; }
  /// The modes that a call meets now, in order.
  Lines met() {
    met_.clear();
    CHECK(number_in(inc().call(number(0))) == 1);
    return met_;
  }

  Lines left;
  Lines destroyed;

 private:
  class Noting : public kr::Mode {
   public:
    Noting(std::string name, Stage& stage) : name_(std::move(name)), stage_(stage) {}
    ~Noting() override { stage_.destroyed.push_back(name_); }

    kr::Results handle(kr::Call& call) override {
      stage_.met_.push_back(name_);
      return call.proceed();
    }
    void leave() override {
      stage_.left.push_back(name_);
      if (name_ == "failing") {
        kr::fail(kr::ErrorKind::io, "the disk is full");
      }
    }
    Level level() const override { return stage_.level_; }

   private:
    std::string name_;
    Stage& stage_;
  };

  Level level_;
  Lines met_;
};

Lines names_of(const std::vector<ModeRef>& modes) {
  Lines names;
  for (const ModeRef& mode : modes) {
    names.emplace_back(mode.name());
  }
  return names;
}

// Pushes them in order, and leaves them again.
void nest(kr::List<ModeRef> modes) {
  if (!modes.empty()) {
    const auto pushed = kr::push_mode(modes.front());
    nest(modes.subspan(1));
  }
}

constexpr std::array both_levels = {Level::function, Level::dispatch};

}  // namespace

TEST_CASE("push records the inner mode and the ancestors, of the mode's own level") {
  Stage stage;
  Stage functions(Level::function);
  const ModeRef a = stage.make("a");
  const ModeRef b = stage.make("b");
  const ModeRef c = stage.make("c");
  CHECK_FALSE(a.was_entered());
  nest({a, functions.make("f"), b, c});
  CHECK(a.was_entered());
  CHECK_FALSE(a.inner());
  CHECK(c.inner() == b);
  CHECK(names_of(c.ancestors()) == Lines{"b", "a"});

  nest({a, c});
  CHECK(names_of(c.ancestors()) == Lines{"a"});
}

TEST_CASE("a mode keeps its ancestors alive, and is never one of its own") {
  Stage stage;
  ModeRef a = stage.make("a");
  ModeRef b = stage.make("b");
  nest({a, b, a});
  CHECK(a.ancestors().empty());
  a = {};
  CHECK(stage.destroyed.empty());
  b = {};
  CHECK(stage.destroyed == Lines{"b", "a"});
}

TEST_CASE("enable takes a free slot for one scope, and does nothing for the current mode") {
  for (const Level level : both_levels) {
    Stage stage(level);
    const ModeRef a = stage.make("a");
    {
      const auto enabled = kr::enable_mode(a);
      CHECK(kr::current_mode(level) == a);
      const auto pushed = kr::push_mode(stage.make("b"));
      kr::enable_mode(kr::current_mode(level)).leave();
      const auto again = kr::enable_mode(kr::current_mode(level));
      CHECK(stage.met() == Lines{"b", "a"});
    }
    CHECK(stage.met().empty());
    CHECK(stage.left == Lines{"b", "a"});
  }
}

TEST_CASE("enable fails while another mode is active, unless told to take its place") {
  for (const Level level : both_levels) {
    Stage stage(level);
    const ModeRef a = stage.make("a");
    const ModeRef b = stage.make("b");
    const ModeRef c = stage.make("c");
    const auto first = kr::push_mode(a);
    const auto second = kr::push_mode(b);
    const auto met_under = [&](const ModeRef& mode, const kr::EnableOptions& options) {
      const auto enabled = kr::enable_mode(mode, options);
      return stage.met();
    };
    CHECK(error_of([&] { met_under(c, {}); }) == Contains("while \"b\" is active\n  Use push"));
    CHECK(error_of([&] { met_under(c, {.replace = a}); }) == Contains("\"b\" is active"));
    CHECK(error_of([&] { met_under({}, {}); }) == Contains("\"b\" is active"));
    CHECK_FALSE(c.was_entered());

    CHECK(met_under(c, {.replace = b}) == Lines{"c"});
    CHECK(met_under(c, {.ignore_preexisting = true}) == Lines{"c"});
    CHECK(met_under({}, {.replace = b}).empty());
    CHECK(met_under({}, {.ignore_preexisting = true}).empty());
    CHECK(stage.met() == Lines{"b", "a"});
  }
}

TEST_CASE("a subclass with a handler can be enabled as a mode, and nothing without one can") {
  static int calls = 0;
  const kr_closure count = kr::closure([](kr::Call& call) {
    ++calls;
    return call.proceed();
  });
  const auto type = kr::TensorType::define({.name = "Counting", .override = count});

  const auto enabled = kr::enable_mode(ModeRef::of_type(type, Level::function));
  const auto again = kr::enable_mode(ModeRef::of_type(type, Level::function));
  CHECK(number_in(inc2().call(number(0))) == 2);
  CHECK(calls == 1);

  CHECK(error_of([&] { ModeRef::of_type(type, Level::dispatch); }) ==
        Contains("Counting cannot be a dispatch mode"));
  CHECK(error_of([] { ModeRef::of_type({}, Level::function); }) == Contains("no tensor type"));
  CHECK(error_of([] { kr::enable_mode(ModeRef("no_dispatch")).leave(); }) ==
        Contains("has no handler"));
}

TEST_CASE("restore enters a mode again with its ancestors") {
  for (const Level level : both_levels) {
    Stage stage(level);
    const ModeRef a = stage.make("a");
    const ModeRef c = stage.make("c");
    const auto met_under = [&](const ModeRef& mode) {
      const auto restored = kr::restore_mode(mode);
      return stage.met();
    };
    CHECK(error_of([&] { met_under(c); }) == Contains("\"c\": it was never entered"));
    nest({a, stage.make("b"), c});
    CHECK(met_under(c) == Lines{"c", "b", "a"});

    const auto ancestor = kr::push_mode(a);
    stage.left.clear();
    CHECK(met_under(c) == Lines{"c", "b", "a"});
    CHECK(stage.left == Lines{"c", "b"});

    const auto stranger = kr::push_mode(stage.make("x"));
    CHECK(error_of([&] { met_under(c); }) == Contains("\"x\", is not one of its ancestors"));
    CHECK(stage.met() == Lines{"x", "a"});
  }
}

TEST_CASE("the outermost mode is the one that has all the others as ancestors") {
  Stage stage;
  const ModeRef a = stage.make("a");
  const ModeRef b = stage.make("b");
  const ModeRef c = stage.make("c");
  const ModeRef sibling = stage.make("sibling");
  nest({a, b, c});
  nest({a, sibling});
  CHECK(kr::find_outermost_mode({b, {}, c, a, c}) == c);
  CHECK(kr::find_outermost_mode({a, a}) == a);
  CHECK_FALSE(kr::find_outermost_mode({ModeRef()}));
  CHECK(error_of([&] {
          kr::find_outermost_mode({a, b, sibling});
        }) == Contains("\"a\", \"b\", \"sibling\" are unrelated"));
  CHECK(error_of([&] { kr::find_outermost_mode({stage.make("new")}); }) ==
        Contains("\"new\" was never entered"));

  CHECK(kr::all_same_mode({a, a, a}));
  CHECK_FALSE(kr::all_same_mode({a, a, b}));
  CHECK_FALSE(kr::all_same_mode({a, ModeRef()}));
  CHECK(kr::all_same_mode_scope({a, c, b}, c));
  CHECK_FALSE(kr::all_same_mode_scope({a, c}, b));
  CHECK_FALSE(kr::all_same_mode_scope({sibling}, c));
  CHECK_FALSE(kr::all_same_mode_scope({}, stage.make("new")));
}

TEST_CASE("each switch excludes its keys, and a weaker one inside turns nothing back on") {
  const auto keys_under = [](const char* name) {
    kr::ModeGuard guard(name);
    const kr_key_set keys = kr::api().excluded_keys();
    guard.leave();
    return keys;
  };
  CHECK(keys_under("no_dispatch") == (KR_KEY_DISPATCH_MODE | KR_KEY_WRAPPER));
  CHECK(keys_under("no_subclass") == KR_KEY_OVERRIDE);
  CHECK(kr::api().excluded_keys() == 0);

  Stage stage(Level::function);
  kr::ModeGuard strong("no_function");
  const auto later = kr::push_mode(stage.make("later"));
  CHECK(keys_under("no_subclass") == (KR_KEY_OVERRIDE | KR_KEY_FUNCTION_MODE));
  CHECK(kr::api().excluded_keys() == (KR_KEY_OVERRIDE | KR_KEY_FUNCTION_MODE));
  CHECK(stage.met().empty());
  strong.leave();
  CHECK(stage.met() == Lines{"later"});
}

TEST_CASE("a snapshot carries modes and switches to a worker, in the place of its own") {
  Stage stage;
  const auto a = kr::push_mode(stage.make("a"));
  const auto b = kr::push_mode(stage.make("b"));
  const kr::ModeGuard off("no_subclass");
  const kr::ModeSnapshot snapshot;
  std::thread([&] {
    CHECK(kr::api().excluded_keys() == 0);
    const auto own = kr::push_mode(stage.make("own"));
    {
      const auto entered = snapshot.enter();
      CHECK(stage.met() == Lines{"b", "a"});
      CHECK(kr::api().excluded_keys() == KR_KEY_OVERRIDE);
    }
    CHECK(stage.met() == Lines{"own"});
    CHECK(kr::api().excluded_keys() == 0);
  }).join();
  CHECK(stage.left == Lines{"own"});
}

TEST_CASE("leaving a scope out of order, or from another thread, fails and changes nothing") {
  Stage stage;
  auto a = kr::push_mode(stage.make("a"));
  auto outer = kr::enable_mode(stage.make("b"), {.ignore_preexisting = true});
  CHECK(error_of([&] { a.leave(); }) == Contains("the scope that put \"b\" in place"));
  auto inner = kr::enable_mode(stage.make("c"), {.ignore_preexisting = true});
  CHECK(error_of([&] { outer.leave(); }) == Contains("before one that was entered inside it"));
  auto d = kr::push_mode(stage.make("d"));
  CHECK(error_of([&] { inner.leave(); }) == Contains("\"d\" was entered inside it"));
  std::thread([&] {
    CHECK(error_of([&] { inner.leave(); }) == Contains("not entered here"));
  }).join();
  CHECK(stage.met() == Lines{"d", "c"});

  d.leave();
  inner.leave();
  outer.leave();
  CHECK(stage.met() == Lines{"a"});

  kr::ModeGuard first("no_dispatch");
  const kr::ModeGuard second("no_subclass");
  CHECK(error_of([&] { first.leave(); }) == Contains("\"no_subclass\" is the one entered last"));
  CHECK(stage.met().empty());
}

TEST_CASE("a scope ends even if its mode fails to leave") {
  Stage stage;
  const Warnings warnings;
  {
    auto enabled = kr::enable_mode(stage.make("failing"));
    CHECK(error_of([&] { enabled.leave(); }) == "the disk is full");
    CHECK(stage.met().empty());
  }
  CHECK(warnings.text == "");
}

TEST_CASE("a scope that a handler or a thread leaves open ends with it") {
  Stage stage;
  const auto open_scope = [&] {
    kr_mode_scope scope = 0;
    kr::check(kr::modes_api().enable(stage.make("stray").raw(), nullptr,
                                     KR_ENABLE_IGNORE_PREEXISTING, &scope));
    return scope;
  };
  const auto below = kr::enable_mode(stage.make("below"));
  kr_mode_scope stray = 0;
  auto careless = enter(Level::dispatch, [&](kr::Call& call) {
    stray = open_scope();
    return call.proceed();
  });
  CHECK(stage.met() == Lines{"stray"});
  CHECK(kr::modes_api().is_open(stray) == 0);
  careless.leave();
  CHECK(stage.met() == Lines{"below"});

  std::thread([&] {
    kr::check(kr::api().mode_push(stage.make("hidden").raw()));
    open_scope();
  }).join();
  CHECK(stage.destroyed == Lines{"stray", "stray", "hidden"});
}
