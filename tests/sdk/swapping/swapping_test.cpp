// Plugins that appear, are replaced and go while a host runs.
#include <keyrail/inspect.hpp>
#include <keyrail/keyrail.hpp>

#include <atomic>
#include <thread>

#include "support/checks.hpp"
#include "support/installation.hpp"

namespace fs = std::filesystem;
using kr::Tensor;
using Floats = std::vector<float>;

namespace {

const std::string first_build = TEST_PLUGINS "/swappable/libswappable_1.so";
const std::string second_build = TEST_PLUGINS "/swappable/libswappable_2.so";
const std::string npu = R"("provides": {"devices": ["npu"]})";

Floats floats_of(const Tensor& x) { return x.to_vector<float>(); }
Tensor five_on(kr::Device device) { return Tensor::of<float>({5}).to(device); }
/// -5 from the first build, and -10 from the second.
float negated(const Tensor& five) { return floats_of(kr::neg(five)).at(0); }

}  // namespace

TEST_CASE_FIXTURE(Installation, "a plugin that appears later is found when it is loaded by name") {
  install("late", first_build, npu);
  CHECK(error_of([] { kr::Device("npu"); }) == Contains("device \"npu\""));
  kr::load_plugin("late");
  CHECK(negated(five_on("npu")) == -5);
}

TEST_CASE_FIXTURE(Installation, "a new build at the same path serves new tensors only") {
  load("rebuilt", first_build, npu);
  const Tensor old = five_on("npu");
  kr::load_plugin("rebuilt");
  CHECK(kr::Device("npu") == old.device());

  load("rebuilt", second_build, npu);
  CHECK(negated(five_on("npu")) == -10);
  CHECK(negated(old) == -5);
  CHECK(floats_of(old * 2) == Floats{10});
  CHECK(negated(old.to("npu")) == -10);
  CHECK(negated(five_on("npu").to(old.device())) == -5);
  CHECK(std::ranges::count(kr::plugins(), "rebuilt", &kr::PluginInfo::name) == 1);

  load("rebuilt", first_build, npu);
  CHECK(negated(five_on("npu")) == -5);
}

TEST_CASE_FIXTURE(Installation, "a device that was replaced has a name of its own") {
  load("lesser", first_build, npu);
  const Tensor old = five_on("npu");
  CHECK(old.device().name() == "npu");

  load("greater", second_build, npu + R"(, "priority": 1)");
  const std::string name = kr::text("npu~", old.device().raw().backend);
  CHECK(old.device().name() == name);
  CHECK(kr::Device(name) == old.device());
  CHECK(error_of([&] { five_on("npu") + old; }) == Contains(name.c_str()));
  CHECK(error_of([] { kr::Device("npu~60000"); }) == Contains("there was never a device"));

  kr::unload_plugin("greater");
  CHECK(old.device().name() == "npu");
}

TEST_CASE_FIXTURE(Installation, "a new build that cannot be used leaves the old one in service") {
  load("spoilt", first_build, npu);
  const kr::Device device("npu");
  install("spoilt", second_build, npu);
  fs::resize_file(path_of("spoilt"), 3000);
  CHECK(error_of([] { kr::load_plugin("spoilt"); }) == Contains("is cut short"));
  CHECK(kr::Device("npu") == device);
  CHECK(negated(five_on("npu")) == -5);

  load("spoilt", second_build, npu);
  CHECK(negated(five_on("npu")) == -10);
}

TEST_CASE_FIXTURE(Installation,
                  "a library that was changed in place is not taken for a new build") {
  load("touched", first_build, npu);
  fs::last_write_time(path_of("touched"), fs::file_time_type::clock::now() + std::chrono::hours(1));
  CHECK(error_of([] { kr::load_plugin("touched"); }) ==
        Contains("written over while it was loaded"));
  CHECK(negated(five_on("npu")) == -5);
}

TEST_CASE_FIXTURE(Installation, "a plugin that failed to start is replaced by a mended build") {
  install("mended", TEST_PLUGINS "/probe/libkeyrail_probe.so", npu);
  CHECK(error_of([] { kr::load_plugin("mended"); }) == Contains("does not list"));
  load("mended", second_build, npu);
  CHECK(negated(five_on("npu")) == -10);
}

TEST_CASE_FIXTURE(Installation, "a loaded model keeps its build while others come and go") {
  // It gives 3 - x / 2, by way of neg.
  const std::string path = KEYRAIL_FIXTURES "/pt2/constant_scalars.pt2";
  const Tensor x = Tensor::of<float>({2, 4, -6, 0});
  const kr::ModelOptions options{.device = "npu", .fallback = kr::Fallback::allow};
  const Floats by_first = {2, 1, 6, 3};
  load("busy", first_build, npu);
  const kr::Model model = kr::Model::load(path, options);

  std::atomic<bool> done = false;
  std::atomic<int> wrong = 0;
  std::thread runner([&] {
    do {
      wrong += floats_of(model(x).tensor()) != by_first ? 1 : 0;
    } while (!done);
  });
  for (int i = 0; i < 5; ++i) {
    load("busy", second_build, npu);
    CHECK(floats_of(kr::Model::load(path, options)(x).tensor()) == Floats{1, -1, 9, 3});
    kr::unload_plugin("busy");
  }
  done = true;
  runner.join();
  CHECK(wrong == 0);
  CHECK(floats_of(model(x).tensor()) == by_first);
}

TEST_CASE_FIXTURE(Installation, "an operator that is held outlasts its plugin") {
  const std::string library = TEST_PLUGINS "/probe/libkeyrail_probe.so";
  const std::string rest =
      R"("provides": {"operators": ["probe"], "kernels": ["cpu"], "devices": ["hollow"]})";
  load("custom", library, rest);
  const kr::Operator held("probe::tail");
  load("custom", library, rest);
  CHECK_FALSE(kr::Operator("probe::tail") == held);

  kr::unload_plugin("custom");
  CHECK(error_of([] { kr::Operator("probe::tail"); }) == Contains("unloaded"));
  CHECK(floats_of(held.call(Tensor::of<float>({1, 2, 3}))) == Floats{2, 3});
}

TEST_CASE_FIXTURE(Installation, "a key keeps its bit, so old tensors meet the new handler") {
  const Tensor named = Tensor::of<float>({1, 2});
  named.set_names({"N"});
  load("new_names", library_of("names"),
       R"("provides": {"keys": ["names"], "modes": ["no_names"], "operators": ["names"]},)"
       R"("priority": 1)");

  std::vector<std::string> handlers;
  const kr::Trace trace([&](const kr::CallStep& step) {
    if (step.kind == kr::StepKind::key) {
      handlers.push_back(step.plugin);
    }
  });
  CHECK(kr::neg(named).names() == std::vector<std::string>{"N"});
  CHECK(handlers == std::vector<std::string>{"new_names"});
}

TEST_CASE_FIXTURE(Installation, "the host itself can be replaced under a loaded model") {
  const std::string stem = KEYRAIL_FIXTURES "/pt2/transformer";
  const kr::Model model = kr::Model::load(stem + ".pt2");
  const std::vector<kr::Value> inputs = model.method().sample_inputs();
  const auto answer = [&](const kr::Model& asked) {
    return floats_of(asked.method().run(inputs).values().at(0).tensor());
  };
  const Floats before = answer(model);
  const Tensor old = Tensor::of<float>({1, 2});

  load("new_cpu", library_of("cpu"),
       R"("provides": {"devices": ["cpu"]}, "host_device": "cpu", "priority": 1)");
  CHECK_FALSE(kr::Device() == old.device());
  CHECK(kr::route(kr::Operator("aten::neg"), {}).plugin == "new_cpu");
  CHECK(floats_of(3 - old * old) == Floats{2, -1});
  CHECK(floats_of(old.to(kr::Device()) + Tensor::of<float>({1, 1})) == Floats{2, 3});
  CHECK(answer(model) == before);
  CHECK(answer(kr::Model::load(stem + ".pt2")) == before);
}
