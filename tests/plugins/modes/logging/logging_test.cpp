#include <keyrail/keyrail.hpp>

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

using kr::Operator;
using kr::Tensor;

namespace {

std::string log_of(kr::ModeOptions options, const std::function<void()>& body) {
  const ScratchFolder folder;
  options["file"] = folder.write("log", "from an earlier run\n");
  kr::ModeGuard logging("logging", options);
  body();
  logging.leave();
  return content_of(options["file"]);
}

Tensor matrix() { return Tensor::of<float>({1, 2, 3, 4, 5, 6}, {2, 3}); }

template <class... Args>
kr::Results call(const char* name, const Args&... args) {
  const std::array<kr_value, sizeof...(Args)> boxed{kr::box(args)...};
  return Operator(name).call_boxed(boxed);
}

const kr_site odd_site{sizeof(kr_site), 12, "net.py", "block.\"0\"\n\x1b[2J\xff"};

}  // namespace

TEST_CASE("a call is logged on one line, and gives its usual result") {
  Tensor sum;
  CHECK(log_of({}, [&] { sum = call("aten::add.Tensor", matrix(), matrix()).tensor(); }) ==
        "[cpu] aten::add.Tensor(float32[2, 3], float32[2, 3]) -> float32[2, 3]\n");
  CHECK(sum.to_vector<float>() == std::vector<float>{2, 4, 6, 8, 10, 12});
}

TEST_CASE("arguments are named unless they are leading tensors, and left out at their defaults") {
  const std::string log = log_of({{"level", "function"}}, [] {
    call("aten::add.Tensor", matrix(), 2, 0.5);
    call("aten::sum.dim_IntList", matrix(), kr::IntList{1}, false, kr::DType::float64);
    call("aten::cat", kr::TensorList{matrix(), matrix()}, 0);
    call("aten::max.dim", matrix(), 1);
  });
  CHECK(log ==
        "[cpu] aten::add.Tensor(float32[2, 3], 2, alpha=0.5) -> float32[2, 3]\n"
        "[cpu] aten::sum.dim_IntList(float32[2, 3], dim=[1], dtype=float64) -> float64[2]\n"
        "[cpu] aten::cat([float32[2, 3], float32[2, 3]]) -> float32[4, 3]\n"
        "[cpu] aten::max.dim(float32[2, 3], dim=1) -> (float32[2], int64[2])\n");
}

TEST_CASE("the function level shows a composite, and the dispatch level what it runs") {
  const auto body = [] { call("aten::sum", matrix()); };
  CHECK(log_of({{"level", "function"}}, body) == "[cpu] aten::sum(float32[2, 3]) -> float32[]\n");
  CHECK(log_of({}, body).starts_with("[cpu] aten::sum.dim_IntList(float32[2, 3]"));
}

TEST_CASE("the names of dimensions are logged") {
  const Tensor named = matrix();
  named.set_names({"N", ""});
  const auto body = [&] { call("aten::neg", named); };
  CHECK(log_of({}, body).starts_with("[cpu] aten::neg(float32[N=2, 3])"));
  CHECK(nlohmann::json::parse(log_of({{"format", "json"}}, body))["args"]["self"]["names"].dump() ==
        R"(["N",null])");
}

TEST_CASE("a failed call is logged, and its error reaches the caller unchanged") {
  const auto failing = [] { return error_of([] { call("aten::mm", matrix(), matrix()); }); };
  doctest::String error;
  const std::string log = log_of({{"level", "function"}}, [&] { error = failing(); });
  CHECK(log.starts_with("[cpu] aten::mm(float32[2, 3], float32[2, 3]) failed: "));
  CHECK(error == Contains("aten::mm"));
  CHECK(error == failing());
}

TEST_CASE("a filter keeps the operators that match any of its parts") {
  const std::string log = log_of({{"filter", "ne*g|exp"}}, [] {
    for (const char* name : {"aten::neg", "aten::abs", "aten::expm1"}) {
      call(name, matrix());
    }
  });
  CHECK(log ==
        "[cpu] aten::neg(float32[2, 3]) -> float32[2, 3]\n"
        "[cpu] aten::expm1(float32[2, 3]) -> float32[2, 3]\n");
}

TEST_CASE("a module's path stays data in both formats") {
  const auto body = [] {
    kr::Scope scope;
    scope.set_site(&odd_site);
    call("aten::mul.Tensor", matrix(), -INFINITY);
  };
  CHECK(log_of({}, body) ==
        "[cpu] aten::mul.Tensor(float32[2, 3], -inf) -> float32[2, 3]"
        "  # block.\"0\"\\x0a\\x1b[2J\\xff\n");

  const std::string line = log_of({{"format", "json"}}, body);
  CHECK(line.find('\n') == line.size() - 1);
  CHECK(nlohmann::json::parse(line) == nlohmann::json::parse(R"({
    "operator": "aten::mul.Tensor", "device": "cpu",
    "module": "block.\"0\"\n\u001b[2J\ufffd", "file": "net.py", "line": 12,
    "args": {"self": {"dtype": "float32", "sizes": [2, 3], "device": "cpu"}, "other": "-inf"},
    "results": [{"dtype": "float32", "sizes": [2, 3], "device": "cpu"}]})"));
}

TEST_CASE("threads that share the mode write whole lines") {
  constexpr int calls = 200;
  const ScratchFolder folder;
  const kr::ModeGuard logging("logging", {{"file", folder / "log"}});
  const auto work = [&] {
    const kr::ModeGuard shared(logging.raw());
    for (int i = 0; i < calls; ++i) {
      call("aten::neg", matrix());
    }
  };
  std::thread first(work);
  std::thread second(work);
  first.join();
  second.join();

  std::string expected;
  for (int i = 0; i < 2 * calls; ++i) {
    expected += "[cpu] aten::neg(float32[2, 3]) -> float32[2, 3]\n";
  }
  CHECK(content_of(folder / "log") == expected);
}

TEST_CASE("a log that cannot be opened or written is an error") {
  const ScratchFolder folder;
  CHECK(error_of([&] {
          kr::ModeGuard("logging", {{"file", folder / "missing/log"}});
        }) == Contains("missing/log: No such file or directory"));

  const kr::ModeGuard logging("logging:file=/dev/full");
  CHECK(error_of([] { call("aten::neg", matrix()); }) ==
        Contains("cannot write the log file /dev/full: No space left on device"));
}

TEST_CASE("a log is not written over a file that is not text") {
  const ScratchFolder folder;
  const std::string path = folder / "model.pt2";
  std::ofstream(path) << "PK" << '\0';
  CHECK(error_of([&] { kr::ModeGuard("logging", {{"file", path}}); }) == Contains("is not text"));
  CHECK(std::filesystem::file_size(path) == 3);
}

TEST_CASE("an unknown option or choice lists the valid ones") {
  CHECK(error_of([] { kr::ModeGuard("logging:colour=red"); }) == Contains("filter"));
  CHECK(error_of([] { kr::ModeGuard("logging:format=xml"); }) == Contains("json"));
}
