// The extension "inspect", from a host.
#include <keyrail/inspect.hpp>

#include <algorithm>
#include <thread>

#include "test_plugins.hpp"

using kr::DType;
using kr::Tensor;

namespace {

constexpr const char* inc_schema = "toy::inc(Tensor self) -> Tensor";

void do_nothing(const Tensor& /*out*/, const Tensor& /*x*/) {}
bool is_single(const Tensor& /*out*/, const Tensor& x) { return x.numel() == 1; }

// For toy::inc, "quick" has a kernel for one float32, and the device's own plugin one for int64.
kr::Device picky_device() {
  static const kr::Device device = [] {
    inc();
    install("picky", R"("provides": {"devices": ["picky"]})", [](kr::Plugin& plugin) {
      plugin.add_backend("picky", std::make_unique<ToyBackend>());
      plugin.kernels("picky").add(inc_schema, do_nothing, {.dtypes = KR_DTYPE_BIT(KR_INT64)});
    });
    install("quick", R"("provides": {"kernels": ["picky"]}, "priority": 1)",
            [](kr::Plugin& plugin) {
              plugin.kernels("picky").add(
                  inc_schema, do_nothing,
                  {.dtypes = KR_DTYPE_BIT(KR_FLOAT32), .prepare = kr::prepare_with<is_single>});
            });
    kr::Operator("aten::neg");  // its plugin has the fallback
    return kr::Device("picky");
  }();
  return device;
}

Tensor picky(int64_t size, DType dtype) { return Tensor::empty({size}, dtype, picky_device()); }

std::string line_for(const kr::CallStep& step) {
  return kr::text(name_of(step.kind), " ", step.plugin, step.reason.empty() ? "" : ": ",
                  step.reason);
}

Lines traced(const kr::Operator& op, const Tensor& x) {
  Lines lines;
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  const kr::Trace trace([&](const kr::CallStep& step) {
    if (step.op.name().starts_with("toy::")) {
      lines.push_back(line_for(step));
    }
  });
  op.call(x);
  return lines;
}

kr::ManifestInfo manifest_named(const std::string& name) {
  const std::vector<kr::ManifestInfo> all = kr::manifests();
  return *std::ranges::find(all, name, &kr::ManifestInfo::name);
}

}  // namespace

TEST_CASE("a device's kernels are listed in the order tried, with their plugins and dtypes") {
  std::vector<kr::KernelInfo> kernels = kr::kernels_of(picky_device());
  REQUIRE(kernels.size() == 2);
  CHECK(kernels[0].op == inc());
  CHECK(kernels[0].plugin == "quick");
  CHECK(kernels[0].prepares);
  CHECK(kernels[1].plugin == "picky");
  CHECK(kr::dtypes_in(kernels[1].dtypes) == std::vector{DType::int64});
}

TEST_CASE("a trace shows which kernel served a call, and why the others did not") {
  CHECK(traced(inc(), picky(1, DType::float32)) == Lines{"shape rule toy", "kernel quick"});
  CHECK(traced(inc(), picky(1, DType::int64)) ==
        Lines{"shape rule toy", "passed over quick: the kernel does not take this dtype",
              "kernel picky"});
  CHECK(traced(inc(), picky(2, DType::float32)) ==
        Lines{"shape rule toy", "passed over quick: the kernel's prepare declines these arguments",
              "passed over picky: the kernel does not take this dtype", "fallback aten",
              "shape rule toy", "kernel toy"});
}

TEST_CASE("a trace shows modes where they stand, and no kernel that a mode keeps from running") {
  const Tensor x = number(1);
  inc();
  Lines seen;
  const kr::ModeGuard outer = record("outer", kr::Level::function, seen);
  const kr::ModeGuard inner =
      enter(kr::Level::dispatch, [&](kr::Call& /*call*/) { return kr::Results(x); });
  CHECK(traced(inc2(), x) == Lines{"function mode outer", "decomposition toy", "shape rule toy",
                                   "dispatch mode custom", "shape rule toy",
                                   "dispatch mode custom"});
}

TEST_CASE("a trace sees neither its own calls nor another thread's, and ends with its guard") {
  inc();
  int steps = 0;
  {
    const kr::Trace trace([&](const kr::CallStep& /*step*/) {
      ++steps;
      inc().call(number(0));
    });
    std::thread([] { inc().call(number(0)); }).join();
    CHECK(steps == 0);
    inc().call(number(0));
    CHECK(kr::api().thread_keys() == 0);
  }
  inc().call(number(0));
  CHECK(steps == 2);
}

TEST_CASE("without a call, each step has the dtypes that can reach it") {
  Lines lines;
  for (const kr::CallStep& step : kr::steps_of(inc(), picky_device())) {
    lines.push_back(kr::text(line_for(step), " ", kr::dtypes_in(step.dtypes).size()));
  }
  // Ten real dtypes for the host's kernel, less the one that the device always takes.
  CHECK(lines == Lines{"shape rule toy 12", "kernel quick: its prepare may decline 1",
                       "kernel picky 1", "fallback aten 9"});
}

TEST_CASE("what falls back is recorded with its cause, costliest first") {
  install("sluggish", R"("provides": {"operators": ["sluggish"]})", [](kr::Plugin& plugin) {
    const char* schema = "sluggish::wait(Tensor self) -> Tensor";
    plugin.add_operator(schema);
    plugin.kernels("cpu").add(schema, [](const Tensor& x) {
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
      return x;
    });
  });
  const Tensor pair = picky(2, DType::float32);
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  kr::clear_fallbacks();
  inc().call(pair);
  inc().call(pair);
  inc().call(picky(1, DType::float32));
  kr::Operator("sluggish::wait").call(pair);

  const std::vector<kr::FallbackInfo> found = kr::fallbacks();
  REQUIRE(found.size() == 2);
  CHECK(found[0].op.name() == "sluggish::wait");
  CHECK(found[0].seconds >= 0.3);
  CHECK(found[0].reason == "the device has no kernel");
  CHECK(found[1].device == picky_device());
  CHECK(found[1].calls == 2);
  CHECK(found[1].bytes == 2 * (8 + 8));
  CHECK(found[1].dtypes == KR_DTYPE_BIT(KR_FLOAT32));
  CHECK(found[1].reason == "the kernel's prepare declines these arguments");

  kr::clear_fallbacks();
  const kr::Scope strict({.fallback = kr::Fallback::error});
  CHECK(error_of([&] { inc().call(pair); }) == Contains("forbidden"));
  CHECK(kr::fallbacks().empty());
}

TEST_CASE("a trial names every mismatch, and puts nothing into service") {
  install("untrue", R"("provides": {"devices": ["promised"], "modes": ["also"]})",
          [](kr::Plugin& plugin) { plugin.add_backend("given", std::make_unique<ToyBackend>()); });
  const kr::Trial trial = kr::try_plugin(listed("untrue").manifest);
  CHECK(trial.mismatches.size() == 3);
  CHECK(trial.abi == "1.0");
  CHECK(trial.devices.at(0).name() == "given");
  CHECK_FALSE(listed("untrue").loaded);
  CHECK(error_of([] { kr::Device("promised"); }) == Contains("does not list"));
}

TEST_CASE("a claim says which rule decided it, and a plugin that is ruled out gives way") {
  const auto start = [](kr::Plugin& plugin) {
    plugin.add_backend("prize", std::make_unique<ToyBackend>());
  };
  install("gold", R"("provides": {"devices": ["prize"]}, "priority": 2)", start);
  install("silver", R"("provides": {"devices": ["prize"]})", start);
  install("bronze", R"("provides": {"devices": ["prize"]})", start);
  CHECK(manifest_named("silver").claims.at(0).reason.ends_with("priority 2 beats 0"));

  kr::rule_out(listed("gold").manifest, "it is hollow");
  CHECK(manifest_named("silver").claims.at(0).wins);
  CHECK(manifest_named("bronze").claims.at(0).reason.ends_with("the earlier folder wins"));
  const Warnings warnings;
  kr::Device("prize");
  CHECK(listed("silver").loaded);
  CHECK(warnings.text == Contains("it is hollow"));
}

TEST_CASE("an error calls available only the devices that have started") {
  install("untried", R"("provides": {"devices": ["untried"]})", [](kr::Plugin& /*plugin*/) {});
  install("driverless", R"("provides": {"devices": ["driverless"]})",
          [](kr::Plugin& /*plugin*/) { kr::fail(kr::ErrorKind::device, "no driver"); });
  const std::string error = error_of([] { kr::Device("driverless"); }).c_str();
  CAPTURE(error);
  CHECK(error.starts_with("device \"driverless\" is unavailable: no driver\n  plugin: driverless"));
  CHECK(error.find("cpu", error.find("available devices: ")) < error.find("; not tried: "));
  CHECK(error.find("untried", error.find("; not tried: ")) != std::string::npos);
  CHECK(error.ends_with(". Run `keyrail doctor` for details."));
}
