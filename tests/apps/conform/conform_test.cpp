#include "apps/keyrail/command.hpp"

#include <sys/resource.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <iterator>
#include <sstream>

namespace {

using nlohmann::json;

std::function<void()> with_flaw(const std::string& flaw) {
  return [flaw] {
    setenv("KEYRAIL_PLUGIN_PATH", TEST_PLUGINS, 1);
    setenv("KEYRAIL_TEST_FLAW", flaw.c_str(), 1);
  };
}

Outcome conform(const std::string& flaw, Words options) {
  options.insert(options.begin(), {"conform", "--device", "flawed"});
  return keyrail_command(options, with_flaw(flaw));
}

// Of the one kernel, or group of checks, that the filter selects.
json report_on(const std::string& flaw, const std::string& filter, int status, Words options = {}) {
  options.insert(options.end(), {"--json", "--filter", filter});
  const Outcome outcome = conform(flaw, options);
  INFO(flaw, ": ", outcome.out, outcome.err);
  REQUIRE(outcome.status == status);
  const json report = json::parse(outcome.out);
  REQUIRE(report["checks"].size() + report["kernels"].size() == 1);
  return report[report["checks"].empty() ? "kernels" : "checks"][0];
}

doctest::String text_of(const json& string) { return string.get<std::string>().c_str(); }

Words words_of(const std::string& command) {
  std::istringstream stream(command);
  return {++std::istream_iterator<std::string>(stream), {}};
}

}  // namespace

TEST_CASE("good devices pass, with every check and every kernel run") {
  const json report =
      json::parse(output_of({"conform", "--device", "flawed", "--json"}, with_flaw("none")));
  CHECK(report["failed"] == 0);
  CHECK(report["checks"].size() == 4);
  CHECK(report["kernels"].size() == 6);
  for (const json& kernel : report["kernels"]) {
    CHECK(kernel["status"] == "passed");
    CHECK(kernel["passed"] == 48);
  }
  CHECK(lines_of(output_of({"conform", "--device", "deferred:1"}, with_flaw("none"))).back() ==
        "deferred:1: 15 cases passed, 0 failed; 0 kernels passed, 0 failed, 0 unchecked");
}

TEST_CASE("nearly every operator of aten gets cases, and a right kernel passes them") {
  Words words = {"conform", "--device", "flawed", "--json", "--cases", "3"};
  for (const char* dtype : {"/float32/", "/int64/0", "/complex64/0"}) {
    words.insert(words.end(), {"--filter", dtype});
  }
  const json kernels = json::parse(output_of(words, with_flaw("claims every operator")))["kernels"];
  Words unchecked;
  for (const json& kernel : kernels) {
    if (kernel["status"] != "passed") {
      unchecked.push_back(kernel["name"]);
    }
  }
  INFO(unchecked);
  CHECK(kernels.size() > 1500);
  CHECK(unchecked.size() * 50 < kernels.size());
}

TEST_CASE("the fused operators get cases too") {
  for (const char* op : {"fused::convolution/", "fused::pointwise/"}) {
    CHECK(report_on("forgets the residual", op, 0)["passed"] > 40);
  }
}

TEST_CASE("each flaw is caught, and the command that is printed finds it again") {
  struct Finding {
    const char* flaw;
    const char* filter;
    const char* call;
    const char* problem;
  };
  const Finding findings[] = {
      {"ignores strides", "relu", " strides ", "the result: element"},
      {"ignores the offset", "relu", " offset ", "is nan, not"},
      {"writes past the end", "relu", "", "it wrote outside the elements of the result"},
      {"mishandles NaN", "relu", "", "is 0.0, not nan"},
      {"returns before its work is done", "relu/*/0", "", "never written"},
      {"leaves the last element", "relu/*/0", "", "; 1 of"},
      {"changes its input", "relu/*/0", "", "it changed the argument self"},
      {"uses the default stream", "relu", "on a stream of its own", "never written"},
      {"wraps indices", "index_select", "with an index out of range", "there was no error"},
      {"rounds its operands", "mm/*/16", "", " within "},
      {"rounds its operands", "exp/*/0", "", " within "},
      {"forgets the bias of groups", "convolution", "bias=float32", "the result: element"},
      {"forgets the residual", "fused::linear", "residual=float32", "the result: element"},
      {"is wrong in an operator of its own", "halve/*/0", "flawed::halve(x=", "element"},
      {"copies from the start", "copies/offsets", "", "bytes from offset"},
      {"lets the host's memory go", "copies/lifetime", "", "is 0, not"},
      {"frees too early", "memory/reuse", "", "whose source was freed"},
      {"waits only for the default stream", "streams/wait", "", "after a wait"},
      {"ignores events", "events/order", "", "awaited the event"},
  };
  for (const Finding& finding : findings) {
    INFO(std::string(finding.flaw));
    const json failure = report_on(finding.flaw, finding.filter, 1, {"--seed", "5"})["failures"][0];
    CHECK(text_of(failure["call"]) == Contains(finding.call));
    CHECK(text_of(failure["reason"]) == Contains(finding.problem));

    const Outcome again = keyrail_command(words_of(failure["command"]), with_flaw(finding.flaw));
    CHECK(again.status == 1);
    CHECK(again.out.find(failure["call"]) != std::string::npos);
    CHECK(again.out.find(failure["reason"]) != std::string::npos);
    CHECK(again.out.find(" 0 cases passed, 1 failed") != std::string::npos);
  }
}

TEST_CASE("another plugin's kernels for a device are checked, each with a fault of its own") {
  const Outcome outcome =
      keyrail_command({"conform", "--device", "deferred", "--json", "--filter", "/float32/",
                       "--filter", "fill_*/int64/"},
                      [] { setenv("KEYRAIL_PLUGIN_PATH", TEST_PLUGINS ":" FAULTY_FOLDER, 1); });
  const json kernels = json::parse(outcome.out)["kernels"];
  CHECK(kernels.size() == 6);
  for (const json& kernel : kernels) {
    INFO(kernel.dump());
    CHECK(kernel["plugin"] == "faulty");
    CHECK(kernel["status"] == "failed");
    CHECK(kernel["passed"] > 0);
  }
}

TEST_CASE("a crash, an exit or a hang fails its own case, and the rest still run") {
  const std::pair<const char*, const char*> endings[] = {
      {"crashes", "SIGSEGV"}, {"crashes", "last words"}, {"exits", "status 0"}, {"hangs", "hung"}};
  for (const auto& [flaw, cause] : endings) {
    const bool hangs = std::string_view(flaw) == "hangs";
    const json relu =
        report_on(flaw, "relu", 1, {"--cases", "20", "--timeout", hangs ? "3" : "60"});
    REQUIRE(relu["failures"].size() == 1);
    CHECK(relu["failures"][0]["case"] == "aten::relu/float32/9");
    CHECK(text_of(relu["failures"][0]["reason"]) == Contains(cause));
    CHECK(relu["passed"] == 19);
  }
}

TEST_CASE("a kernel that did not run is unchecked, which only --strict makes a failure") {
  const json declined = report_on("declines", "relu", 0);
  CHECK(declined["status"] == "unchecked");
  CHECK(declined["reason"] == "it declined every case");
  CHECK(declined["passed"] == 0);
  report_on("declines", "relu", 1, {"--strict"});

  const json secret = report_on("has an operator that the host lacks", "secret", 0);
  CHECK(secret["status"] == "unchecked");
  CHECK(text_of(secret["reason"]) == Contains("no kernel on device \"cpu\""));

  const json choosy = report_on("declines strides", "relu", 0, {"--strict"});
  CHECK(choosy["declined"] > 10);
  CHECK(choosy["passed"].get<int>() + choosy["declined"].get<int>() == 48);
}

TEST_CASE("a kernel that another plugin's outranks is unchecked, and not passed in its place") {
  const ScratchFolder folder;
  std::filesystem::copy(FAULTY_FOLDER "/libkeyrail_faulty.so", folder / "second.so");
  folder.write("second.keyrail.json", R"({"manifest_version": 1, "name": "second", "abi": "1.0",
    "version": "1.0.0", "library": "second.so", "priority": -1, "requires": ["aten"],
    "provides": {"kernels": ["deferred"]}})");
  const std::string folders = TEST_PLUGINS ":" FAULTY_FOLDER ":" + folder.path();

  const Words lines =
      lines_of(output_of({"conform", "--device", "deferred", "--filter", "neg*/float32/0"},
                         [&] { setenv("KEYRAIL_PLUGIN_PATH", folders.c_str(), 1); }));
  CHECK(lines.at(0).starts_with("passed     aten::neg "));
  CHECK(lines.at(1).starts_with("unchecked  aten::neg "));
  CHECK(doctest::String(lines.at(1).c_str()) == Contains("the plugin faulty outranks it"));
}

TEST_CASE("the seed decides a case, and the cases around it do not") {
  const auto call = [](Words options) {
    options.insert(options.end(), {"--verbose", "--filter", "convolution"});
    const Words lines = lines_of(conform("none", options).out);
    const auto found = std::ranges::find(lines, "    aten::convolution/float32/6: passed");
    REQUIRE(found != lines.end());
    return found[1];
  };
  CHECK(call({"--cases", "7"}) == call({"--sample", "6"}));
  CHECK(call({"--cases", "7"}) != call({"--cases", "7", "--seed", "1"}));
}

TEST_CASE("the text shows three failures of a kernel, and JUnit has them all") {
  const ScratchFolder folder;
  const Outcome outcome =
      conform("changes its input", {"--filter", "relu", "--cases", "6", "--junit", folder / "x"});
  const Words lines = lines_of(outcome.out);
  CHECK(lines.front() == "FAILED     aten::relu                          6 of 6 cases in 1 dtype");
  CHECK(lines.at(4) ==
        "      repeat: keyrail conform --device flawed --seed 0 --case aten::relu/float32/0");
  CHECK(lines.at(13) == "    and 3 more, which --verbose lists");

  const doctest::String junit = content_of(folder / "x").c_str();
  CHECK(junit == Contains(R"(<testsuite name="aten::relu" tests="6" failures="6" skipped="0">)"));
  CHECK(junit == Contains("--case aten::relu/float32/5</failure>"));

  conform("declines", {"--filter", "relu", "--junit", folder / "x"});
  CHECK(doctest::String(content_of(folder / "x").c_str()) ==
        Contains(R"(<skipped message="unchecked: it declined every case"/>)"));
}

TEST_CASE("a JUnit report that does not fit leaves the old one") {
  const ScratchFolder folder;
  const std::string path = folder.write("x", "old");
  const auto allow_small_files_only = [] {
    const rlimit limit{300, 300};
    setrlimit(RLIMIT_FSIZE, &limit);
  };
  CHECK(failure_of({"conform", "--filter", "aten::a", "--cases", "1", "--json", "--junit", path}, 1,
                   allow_small_files_only) == Contains("File too large"));
  CHECK(content_of(path) == "old");
  CHECK(folder.names() == std::vector<std::string>{"x"});
}

TEST_CASE("--perf times a large case on both devices") {
  const json timing = report_on("none", "exp/*/timed", 0, {"--perf"})["timing"];
  CHECK(timing["call"] == "aten::exp(self=float32[4096, 1024])");
  CHECK(timing["bytes"] == 2 * 4096 * 1024 * 4);
  CHECK(timing["device_ms"] > 0.1);
  CHECK(timing["reference_ms"] > 0.1);
}

TEST_CASE("a terminal gets a bar of progress") {
  // A quick run has none.
  with_flaw("dawdles")();
  const std::string shown =
      on_terminal({"conform", "--device", "flawed", "--filter", "relu", "--cases", "11"});
  unsetenv("KEYRAIL_PLUGIN_PATH");
  CHECK(shown.find("aten::relu [#####################...] 90%") != std::string::npos);
}

TEST_CASE("wrong usage and devices that cannot be checked are errors that name the cause") {
  CHECK(failure_of({"conform", "--seed", "-1"}, 2) == Contains("--seed: expected a whole number"));
  CHECK(failure_of({"conform", "--cases=0"}, 2) == Contains("from 1 to 100000, got \"0\""));
  CHECK(failure_of({"conform", "--device"}, 2) == Contains("--device needs a value"));
  CHECK(failure_of({"conform", "--what"}, 2) == Contains("there is no option --what"));
  CHECK(failure_of({"conform", "--dev=cpu"}, 2) == Contains("there is no option --dev=cpu"));
  CHECK(failure_of({"conform", "cpu"}, 2) == Contains("\"cpu\" was not expected"));
  CHECK(failure_of({"conform", "--device", "tpu"}) == Contains("no plugin provides device"));
  CHECK(failure_of({"conform", "--device", "meta"}) == Contains("have no elements to check"));
  CHECK(failure_of({"conform", "--filter", "nothing"}) == Contains("no case of cpu has such"));
  CHECK(failure_of({"conform", "--case", "aten::abs/float32/x"}) == Contains("no case of cpu"));
  CHECK(failure_of({"conform", "--junit", "/"}) == Contains("cannot open the report file /"));
  CHECK(failure_of({"conform", "--device", "flawed"}, 1, with_flaw("crashes while starting")) ==
        Contains("the device did not start: it crashed with SIGABRT"));
  CHECK(output_of({"conform", "--help"}).find("--junit FILE") != std::string::npos);
}
