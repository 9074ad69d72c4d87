#include <keyrail/keyrail.hpp>
#include <keyrail/mode_stack.hpp>

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <nlohmann/json.hpp>
#include <thread>

using kr::Tensor;
using nlohmann::json;

namespace {

std::string report_of(kr::ModeOptions options, const std::function<void()>& body) {
  const ScratchFolder folder;
  options["file"] = folder / "report";
  kr::ModeGuard profiler("profiler", options);
  body();
  profiler.leave();
  return content_of(options["file"]);
}

json profile_of(const std::function<void()>& body, kr::ModeOptions options = {}) {
  options["format"] = "json";
  return json::parse(report_of(options, body));
}

// The FLOPs and bytes of one call as it is written.
template <class... Args>
Ints work_of(const char* name, const Args&... args) {
  const json total =
      profile_of([&] { kr::Operator(name).call(args...); }, {{"level", "function"}})["total"];
  return {total["flops"], total["bytes"]};
}

Tensor ones(kr::IntList sizes) { return kr::ones(sizes, kr::DType::float32); }

// Stands for a slow kernel.
struct Sleeping : kr::Mode {
  kr::Results handle(kr::Call& call) override {
    if (call.op().name() == "aten::exp") {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return call.proceed();
  }
};

}  // namespace

TEST_CASE("calls are counted and timed by operator, the slowest first") {
  const Tensor x = ones({4});
  kr::neg(x);
  const kr::ModeGuard slow("slow", std::make_unique<Sleeping>());
  const json profile = profile_of([&] { kr::neg(kr::exp(kr::exp(kr::abs(x)))); });
  REQUIRE(profile["rows"].size() == 3);
  CHECK(profile["rows"][0]["operator"] == "aten::exp");
  CHECK(profile["rows"][0]["calls"] == 2);
  CHECK(profile["rows"][0]["time_ms"] >= 200);
  CHECK(profile["total"]["calls"] == 4);
}

TEST_CASE("FLOPs and bytes follow from the shapes") {
  CHECK(work_of("aten::mm", ones({2, 3}), ones({3, 5})) == Ints{2 * 2 * 3 * 5, 4 * (6 + 15 + 10)});
  CHECK(work_of("aten::linear", ones({7, 2, 3}), ones({5, 3}), ones({5})) ==
        Ints{2 * 14 * 3 * 5, 4 * (42 + 15 + 5 + 70)});
  CHECK(work_of("fused::linear", ones({2, 3}), ones({5, 3}), std::nullopt, std::nullopt,
                "relu")[0] == 2 * 2 * 3 * 5);
  CHECK(work_of("aten::linalg_matmul", ones({2, 3}), ones({3, 5}))[0] == 2 * 2 * 3 * 5);
  CHECK(work_of("aten::addmm", ones({5}), ones({2, 3}), ones({3, 5}))[0] == 2 * 2 * 3 * 5);
  CHECK(work_of("aten::addbmm", ones({5}), ones({7, 2, 3}), ones({7, 3, 5}))[0] == 2 * 14 * 15);

  const kr::Dims one = {1, 1};
  const kr::Dims none = {0, 0};
  // 6 maps of 6 x 6, each element from 2 channels of 3 x 3.
  CHECK(work_of("aten::convolution", ones({1, 4, 8, 8}), ones({6, 2, 3, 3}), std::nullopt,
                kr::IntList(one), kr::IntList(none), kr::IntList(one), false, kr::IntList(none),
                2)[0] == 2 * 6 * 36 * 18);
  // 2 heads, each with 3 x 5 scores over 4 features, which weigh values of 6 features.
  CHECK(work_of("aten::scaled_dot_product_attention", ones({1, 2, 3, 4}), ones({1, 2, 5, 4}),
                ones({1, 2, 5, 6}))[0] == 2 * 2 * 15 * (4 + 6));

  const Tensor repeated = kr::expand(ones({3}), {10, 3});
  CHECK(work_of("aten::add.Tensor", repeated, 1) == Ints{30, 4 * (3 + 30)});
  CHECK(work_of("aten::t", ones({2, 3})) == Ints{0, 0});
  CHECK(work_of("aten::embedding", ones({1000, 3}), Tensor::of<int64_t>({1, 2})) ==
        Ints{0, 2 * 8 + 2 * 4 * 6});
}

TEST_CASE("the peak of memory counts what is alive at once, with weights apart") {
  const kr::Storage constant = kr::Storage::allocate({}, 4000, KR_STORAGE_CONSTANT);
  const Tensor weight = kr::fill_(Tensor::over(constant, kr::DType::float32, {1000}), 1);
  Tensor x;
  const json memory = profile_of([&] {
    x = kr::neg(weight);
    for (int i = 0; i < 5; ++i) {
      x = kr::view(kr::neg(x), {-1});
    }
  })["memory"];
  CHECK(memory == json::parse(R"([{"device": "cpu", "peak_bytes": 8000, "weight_bytes": 4000}])"));
  CHECK(x.to_vector<float>()[0] == 1);
}

TEST_CASE("on a device that queues its work, each call is waited for") {
  kr::add_search_folder(DEFERRED_FOLDER);
  const kr::Scope scope({.fallback = kr::Fallback::allow});
  const Tensor x = Tensor::of<float>({1, 2}).to(kr::Device("deferred"));
  const Tensor seen = Tensor::of<float>({0, 0});
  const json profile = profile_of([&] {
    seen.storage().copy_from(x.storage(), 8);
    kr::t(x);
    CHECK(seen.data<float>()[1] == 2);
    kr::neg(x);
  });
  CHECK(profile["total"]["calls"] == 2);
  CHECK(profile["memory"][0]["device"] == "deferred");
  CHECK(profile["memory"][0]["peak_bytes"] == 16);
}

TEST_CASE("a module's path stays data in the table and in the trace") {
  const ScratchFolder folder;
  const kr_site site{sizeof(kr_site), 12, "net.py", "block.\"0\"\n\x1b[2J\xff"};
  const Tensor x = ones({500, 3});
  const std::string table = report_of({{"by", "module"}, {"trace", folder / "trace"}}, [&] {
    kr::Scope scope;
    scope.set_site(&site);
    kr::neg(x);
  });
  CHECK(table.starts_with("calls  time ms   share   FLOPs  GFLOP/s     bytes  module\n    1  "));
  CHECK(table.find("  12.00 kB  block.\"0\"\\x0a\\x1b[2J\\xff\n") != std::string::npos);
  CHECK(table.ends_with("total\npeak memory on cpu: 12.00 kB\n"));

  const json events = json::parse(content_of(folder / "trace"))["traceEvents"];
  REQUIRE(events.size() == 2);
  CHECK(events[0]["name"] == "aten::neg");
  CHECK(events[0]["ph"] == "X");
  CHECK(events[0]["args"] == json::parse(R"json({"call": "aten::neg(float32[500, 3])",
    "flops": 1500, "bytes": 12000, "module": "block.\"0\"\n\u001b[2J\ufffd", "file": "net.py",
    "line": 12})json"));
  CHECK(events[1]["args"]["bytes"] == 12000);
}

TEST_CASE("the trace is whole each time the mode is left, and has a track for each thread") {
  constexpr size_t calls = 2500;
  const ScratchFolder folder;
  const kr::ModeRef profiler("profiler", {{"file", "/dev/null"}, {"trace", folder / "trace"}});
  const auto events = [&] { return json::parse(content_of(folder / "trace"))["traceEvents"]; };
  kr::push_mode(profiler).leave();
  CHECK(events().empty());

  const Tensor x = ones({1});
  auto entered = kr::push_mode(profiler);
  const kr::ModeSnapshot snapshot;
  const auto work = [&] {
    const auto scope = snapshot.enter();
    for (size_t i = 0; i < calls; ++i) {
      kr::neg(x);
    }
  };
  std::thread worker(work);
  work();
  worker.join();
  entered.leave();

  std::map<int, size_t> calls_by_thread;
  for (const json& event : events()) {
    calls_by_thread[event["tid"]] += event["ph"] == "X" ? 1 : 0;
  }
  REQUIRE(calls_by_thread.size() == 2);
  CHECK(calls_by_thread.begin()->second == calls);
  CHECK(calls_by_thread.rbegin()->second == calls);
}

TEST_CASE("a table or a trace that cannot be written is an error") {
  CHECK(error_of([] { kr::ModeGuard("profiler:trace=/nonexistent/trace.json"); }) ==
        Contains("cannot open the trace file /nonexistent/trace.json"));
  CHECK(error_of([] { kr::ModeGuard("profiler:file=/dev/full").leave(); }) ==
        Contains("cannot write the profile file /dev/full: No space left on device"));
  CHECK(error_of([] { kr::ModeGuard("profiler:file=/dev/null,trace=/dev/full").leave(); }) ==
        Contains("Choose another place with profiler:trace=PATH"));
  CHECK(error_of([] { kr::ModeGuard("profiler:sort=time"); }) ==
        Contains("its options: by, file, format, level, trace"));
}
