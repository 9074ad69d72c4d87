// bench_interposers [Google Benchmark's options]: times a call under pass-through modes.
// bench_interposers count [PLUGIN...]: loads the plugins, and calls `counted_calls` once.
#include <keyrail/aten.hpp>
#include <keyrail/discovery.hpp>
#include <keyrail/mode.hpp>

#include <cstdio>

#include "../timing.hpp"

namespace kr = keyrail;

extern "C" [[gnu::noinline]] void counted_calls(const kr::Tensor& x, int count) {
  for (int i = 0; i < count; ++i) {
    kr::add(x, x);
  }
}

namespace {

class PassThrough final : public kr::Mode {
 public:
  explicit PassThrough(kr::Level level) : level_(level) {}

  kr::Results handle(kr::Call& call) override { return call.proceed(); }
  kr::Level level() const override { return level_; }
  bool thread_safe() const override { return true; }

 private:
  kr::Level level_;
};

kr::ModeGuard enter_in_cpp(kr::Level level) {
  return {"pass_through", std::make_unique<PassThrough>(level)};
}

kr::ModeGuard enter_in_c(kr::Level level) {
  auto instance = kr::sized<kr_mode_instance>();
  instance.flags = KR_MODE_THREAD_SAFE;
  instance.level = static_cast<kr_level>(level);
  instance.handler.function = [](void* /*state*/, const kr_call* call, const kr_value* args,
                                 kr_value* results) {
    return kr::api().proceed(call, args, results);
  };
  kr_mode* mode = nullptr;
  kr::check(kr::api().mode_wrap("pass_through", &instance, &mode));
  const std::shared_ptr<kr_mode> owned(mode, kr::api().mode_release);
  return kr::ModeGuard(mode);
}

using Enter = kr::ModeGuard (*)(kr::Level);

void time_under(benchmark::State& state, Enter enter, kr::Level level, int modes) {
  if (modes > 0) {
    const kr::ModeGuard entered = enter(level);
    time_under(state, enter, level, modes - 1);
    return;
  }
  const kr::Operator identity("bench::identity");
  const kr::Tensor x = kr::ones({4});
  time_work(state, [&] { return identity.call(x); });
}

void add_stacks(const char* name, Enter enter, kr::Level level) {
  for (const int modes : {0, 1, 4}) {
    register_timer(kr::text(name, ":", modes).c_str(),
                   [=](benchmark::State& state) { time_under(state, enter, level, modes); });
  }
}

void count_calls(std::span<char*> plugins) {
  for (const char* plugin : plugins) {
    kr::load_plugin(plugin);
  }
  const kr::Tensor x = kr::ones({4});
  kr::add(x, x);
  counted_calls(x, 1000);
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc > 1 && std::string_view(argv[1]) == "count") {
    count_calls({argv + 2, argv + argc});
    return 0;
  }
  add_stacks("function modes in C", enter_in_c, kr::Level::function);
  add_stacks("dispatch modes in C", enter_in_c, kr::Level::dispatch);
  add_stacks("function modes in C++", enter_in_cpp, kr::Level::function);
  add_stacks("dispatch modes in C++", enter_in_cpp, kr::Level::dispatch);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
