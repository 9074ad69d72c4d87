// Threads at work while another loads, replaces and unloads plugins.
#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "examples.hpp"
#include "support/installation.hpp"

using kr::Model;
using kr::Tensor;

namespace {

using Work = std::function<void()>;

class Busy : public Installation {
 public:
  Busy() {
    kr::add_search_folder(TEST_PLUGINS "/deferred");
    load("npu", TEST_PLUGINS "/swappable/libswappable_1.so", R"("provides": {"devices": ["npu"]})");
  }

  /// Two threads repeat each piece of work, and each finishes it at least once after each change.
  static void repeat_during(const std::vector<Work>& changes, const std::vector<Work>& pieces) {
    // Relaxed, so that the test itself orders nothing.
    constexpr auto relaxed = std::memory_order_relaxed;
    std::atomic<bool> is_over = false;
    std::vector<std::atomic<int>> counts(2 * pieces.size());
    std::vector<std::future<void>> workers(counts.size());
    for (size_t i = 0; i < workers.size(); ++i) {
      workers[i] = std::async(std::launch::async, [&, i] {
        const kr::Scope quiet({.fallback = kr::Fallback::allow});
        while (!is_over.load(relaxed)) {
          pieces[i / 2]();
          counts[i].fetch_add(1, relaxed);
          std::this_thread::yield();
        }
      });
    }
    for (const Work& change : changes) {
      CHECK_NOTHROW(change());
      for (std::atomic<int>& count : counts) {
        count.store(0, relaxed);
      }
      for (size_t i = 0; i < workers.size(); ++i) {
        while (counts[i].load(relaxed) == 0 &&
               workers[i].wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
        }
      }
    }
    is_over = true;
    for (std::future<void>& worker : workers) {
      CHECK_NOTHROW(worker.get());
    }
  }

  /// A device, kernels for the cpu, a key and a mode come, are replaced and go.
  std::vector<Work> every_kind_of_change() {
    const auto rival = [this](const char* name, const std::string& library, const char* provides) {
      return [=, this] {
        load(name, library, kr::text(R"("priority": 1, "provides": {)", provides, "}"));
      };
    };
    const Work device =
        rival("npu_2", TEST_PLUGINS "/swappable/libswappable_2.so", R"("devices": ["npu"])");
    const Work kernels =
        rival("probe_2", TEST_PLUGINS "/probe/libkeyrail_probe.so",
              R"("operators": ["probe"], "kernels": ["cpu"], "devices": ["hollow"])");
    const Work key = rival("names_2", library_of("names"),
                           R"("keys": ["names"], "modes": ["no_names"], "operators": ["names"])");
    const Work unload_all = [] {
      for (const char* name : {"npu_2", "probe_2", "names_2"}) {
        kr::unload_plugin(name);
      }
    };
    return {device, kernels, key, [=] { device(), kernels(); }, unload_all};
  }
};

// It is not thread-safe, and so has to be entered by one thread at a time.
struct Counter : kr::Mode {
  explicit Counter(int& calls) : calls(calls) {}

  kr::Results handle(kr::Call& call) override {
    ++calls;
    return call.proceed();
  }
  kr::Level level() const override { return kr::Level::function; }

  int& calls;
};

void negate_on_npu() {
  const Floats negated = floats_of(kr::neg(Tensor::of<float>({5}).to("npu")));
  expect(negated == Floats{-5} || negated == Floats{-10}, "neg, by either build");
}

void carry_names() {
  const Tensor named = kr::ones({2, 3});
  named.set_names({"N", "C"});
  expect((named + named).names() == std::vector<std::string>{"N", "C"}, "names");
}

}  // namespace

TEST_CASE_FIXTURE(Busy, "threads call operators while plugins come and go") {
  const Tensor shared = Tensor::of<float>({1, 2, 3});
  const Work small = [&] {
    expect(floats_of(kr::hardswish(shared + 2)) == Floats{3, 4, 5}, "a composite");
    expect(floats_of(shared.to("deferred") * 2) == Floats{2, 4, 6}, "a fallback");
    expect(kr::rand({8}).numel() == 8, "random numbers");
    expect(error_of([&] { shared + kr::ones({2}); }) == Contains("aten::add"), "an error");
    expect(!kr::plugins().empty(), "the list of plugins");
  };
  repeat_during(every_kind_of_change(), {small, negate_on_npu, carry_names, [] { add_many(); }});
}

TEST_CASE_FIXTURE(Busy, "threads enter their own modes and shared ones while plugins come and go") {
  int calls_seen = 0;
  std::atomic<int> calls_made = 0;
  const Tensor x = Tensor::of<float>({1, 2});
  kr::ModeGuard counter("counter", std::make_unique<Counter>(calls_seen));
  kr::ModeGuard profiler("profiler:file=/dev/null");
  const Work in_shared_modes = [&] {
    const kr::ModeGuard first(profiler.raw());
    const kr::ModeGuard second(counter.raw());
    kr::neg(x);
    calls_made.fetch_add(1, std::memory_order_relaxed);
  };
  const Work in_own_modes = [] {
    const kr::ModeGuard logging("logging:file=/dev/null");
    negate_on_npu();
    carry_names();
  };
  repeat_during(every_kind_of_change(), {in_shared_modes, in_own_modes});
  CHECK(calls_seen == calls_made.load());
}

TEST_CASE_FIXTURE(Busy, "threads share models while plugins come and go, and plans are made anew") {
  const auto running = [](const char* file, const char* stem, const char* device = "") -> Work {
    const kr::ModelOptions options{.device = device, .fallback = kr::Fallback::allow};
    return [model = Model::load(fixture(file), options), example = Example(stem)] {
      example.run(model);
    };
  };
  repeat_during(every_kind_of_change(), {running("pt2/convnet.pt2", "pt2/convnet.0"),
                                         running("pt/recurrent.scripted.pt", "pt/recurrent"),
                                         running("pt2/mlp.pt2", "pt2/mlp.0", "deferred")});
}

TEST_CASE_FIXTURE(Busy, "threads load, clone and prepare models while plugins come and go") {
  const Example example("pt2/mlp.0");
  const Model shared = Model::load(fixture("pt2/mlp.pt2"));
  const Work load = [&] { example.run(Model::load(fixture("pt2/mlp.pt2"))); };
  const Work clone = [&] { example.run(shared.clone()); };
  const Work prepare = [&] {
    const Tensor input = example.inputs().at(0).tensor();
    kr::PreparedMethod prepared = shared.method().prepare(input);
    const std::vector<Tensor> outputs = prepared.make_outputs();
    prepared.run_into(outputs, input);
    example.checked(outputs.at(0));
  };
  repeat_during(every_kind_of_change(), {load, clone, prepare});
}

TEST_CASE_FIXTURE(Busy, "a model's state counts every thread's call while plugins come and go") {
  const Model model = Model::load(fixture("pt/stream.pt"));
  const Tensor x = Tensor::of<float>({1, 0});
  std::atomic<int> calls = 0;
  const Work write = [&] {
    model(x);
    calls.fetch_add(1, std::memory_order_relaxed);
  };
  const Work read = [&] {
    const Model copy = model.clone();
    expect(floats_of(copy.attribute("total").tensor()).at(0) ==
               static_cast<float>(2 * copy.attribute("calls").values().at(0).as<int64_t>()),
           "a state between two calls");
  };
  repeat_during(every_kind_of_change(), {write, read});
  CHECK(floats_of(model.attribute("total").tensor()) == Floats{2 * static_cast<float>(calls), 0});
}

TEST_CASE_FIXTURE(Busy, "threads share a model while the host device is replaced") {
  const Model model = Model::load(fixture("pt2/transformer.pt2"));
  const Example first("pt2/transformer.0");
  const Example second("pt2/transformer.1");
  const Work replace = [this] {
    load("cpu_2", library_of("cpu"),
         R"("provides": {"devices": ["cpu"]}, "host_device": "cpu", "priority": 1)");
  };
  repeat_during({[] {}, replace, [] { kr::unload_plugin("cpu_2"); }},
                {[&] { first.run(model); }, [&] { second.run(model); }});
}
