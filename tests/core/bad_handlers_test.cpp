// A plugin's handler that goes wrong, at each step where one can stand.
#include <keyrail/mode_stack.hpp>
#include <keyrail/subclass.hpp>

#include "test_plugins.hpp"

using kr::Level;

namespace {

using Misdeed = kr_status (*)(kr_value* slots);
Misdeed misdeed = nullptr;

// It also leaves a mode behind, where the core can tell.
kr_status misbehave(void* level, const kr_call* /*call*/, const kr_value* /*args*/,
                    kr_value* slots) {
  static Lines unread;
  if (level != nullptr) {
    const auto stray_level = *static_cast<const Level*>(level);
    const kr::ModeRef stray("stray", std::make_unique<Recorder>("stray", stray_level, unread));
    kr::check(kr::api().mode_push(stray.raw()));
  }
  kr::api().value_release(slots);
  return misdeed(slots);
}

void start_clumsy(kr::Plugin& plugin) {
  static std::array levels = {Level::function, Level::dispatch};
  const auto create = [](void* level, const kr_option* /*options*/, size_t /*count*/,
                         kr_mode_instance* out) -> kr_status {
    out->level = static_cast<kr_level>(*static_cast<Level*>(level));
    out->handler = {misbehave, level};
    return KR_OK;
  };
  for (Level& level : levels) {
    const kr_mode_def def{sizeof(def), 0, level == Level::function ? "early" : "late", &level,
                          create};
    kr::check(kr::api().add_mode(plugin.raw(), &def));
  }
  plugin.add_type({.name = "Overriding", .override = {misbehave, nullptr}});
  plugin.add_type({.name = "Wrapping", .dispatch = {misbehave, nullptr}});
}

const std::pair<const char*, Misdeed> misdeeds[] = {
    {"not today", [](kr_value*) { return kr::api().fail(KR_ERROR_VALUE, "not today"); }},
    {"failed without saying why", [](kr_value*) -> kr_status { return KR_FAILED; }},
    {"no status", [](kr_value*) -> kr_status { return 42; }},
    {"returned None, which does not fit", [](kr_value*) -> kr_status { return KR_OK; }},
    {"returned an int, which does not fit",
     [](kr_value* slots) -> kr_status {
       *slots = kr::box(7);
       return KR_OK;
     }},
};

void check_blames_plugin(const kr::Tensor& argument) {
  const auto functions = kr::mode_stack(Level::function);
  const auto dispatches = kr::mode_stack(Level::dispatch);
  for (const auto& [words, how] : misdeeds) {
    misdeed = how;
    try {
      inc().call(argument);
      FAIL_CHECK("nothing was thrown for: ", words);
    } catch (const kr::Error& error) {
      CHECK(doctest::String(error.what()) == Contains(words));
      CHECK(error.plugin() == "clumsy");
      CHECK(error.op() == "toy::inc");
    }
    CHECK((kr::mode_stack(Level::function) == functions));
    CHECK((kr::mode_stack(Level::dispatch) == dispatches));
  }
}

}  // namespace

TEST_CASE("a handler that fails or misfits is blamed by its plugin, and the stacks are as before") {
  install("clumsy",
          R"("provides": {"modes": ["early", "late"], "types": ["Overriding", "Wrapping"]})",
          start_clumsy);
  Lines seen;
  const auto function = record("f", Level::function, seen);
  const auto dispatch = record("d", Level::dispatch, seen);
  for (const char* name : {"early", "late"}) {
    kr::ModeGuard mode(name);
    check_blames_plugin(number(0));
    mode.leave();
  }
  check_blames_plugin(kr::as_subclass(number(0), kr::TensorType("Overriding")));
  check_blames_plugin(
      kr::make_wrapper(kr::TensorType("Wrapping"), {1}, {}, kr::DType::float32, {}, {}));

  seen.clear();
  CHECK(number_in(inc().call(number(0))) == 1);
  CHECK(seen == Lines{"f toy::inc", "d toy::inc"});
}
