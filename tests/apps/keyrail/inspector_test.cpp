// inspect, explain, ops and validate on plugins that work, and the report of what fell back.
#include "listings.hpp"

#include <fstream>

namespace {

// The device "npu" has one kernel: aten::neg, for contiguous float32 tensors.
class WithNpu {
 public:
  WithNpu() { manifest = install(folder, "npu", "swappable/libswappable_1.so"); }

  Outcome outcome_of(const Words& words) const {
    return keyrail_command(words, with_plugins_in(folder));
  }
  doctest::String table_of(const Words& words) const {
    return output_of(words, with_plugins_in(folder)).c_str();
  }
  json json_of(Words words) const {
    words.emplace_back("--json");
    return json::parse(output_of(words, with_plugins_in(folder)));
  }

  ScratchFolder folder;
  std::string manifest;
};

// "DEPTH OPERATOR STEP PLUGIN".
Words path_in(const json& explanation) {
  Words lines;
  for (const json& step : explanation.at("steps")) {
    lines.push_back(kr::text(step.at("depth").get<int>(), " ", text_at(step, "operator").c_str(),
                             " ", text_at(step, "step").c_str(), " ",
                             text_at(step, "plugin").c_str()));
  }
  return lines;
}

}  // namespace

TEST_CASE_FIXTURE(WithNpu, "inspect shows what a library exports, needs and registers") {
  const json npu = json_of({"inspect", "npu"});
  CHECK(text_at(npu, "library_abi") == "1.0");
  CHECK(npu.at("exported_symbols").dump().find("\"kr_plugin_entry\"") != std::string::npos);
  CHECK(text_at(entry_named(npu.at("needed_libraries"), "libc.so.6"), "path") ==
        Contains("/libc.so.6"));
  CHECK(
      npu.at("kernels") ==
      json::parse(
          R"([{"name": "aten::neg", "device": "npu", "dtypes": ["float32"], "prepares": true}])"));
  CHECK(json::parse(output_of({"inspect", manifest, "--json"})) == npu);
  CHECK(table_of({"inspect", "npu"}) == Contains("aten::neg  npu     float32  yes"));

  CHECK(json_of({"inspect", "cpu"}).at("devices").at(0).at("memory_bytes").get<uint64_t>() > 0);
  const json level =
      entry_named(json_of({"inspect", "logging"}).at("modes").at(0).at("options"), "level");
  CHECK(level.at("choices") == json({"dispatch", "function"}));
  CHECK(text_at(level, "default") == "dispatch");
  CHECK(failure_of({"inspect", "tpu"}) == Contains("plugins: aten"));
}

TEST_CASE_FIXTURE(WithNpu, "inspect lists missing libraries, unresolved symbols and mismatches") {
  install(folder, "needy", "misbehaving/libneedy.so");
  install(folder, "mismatched", misbehaving);
  const json needy = json_of({"inspect", "needy"});
  CHECK(needy.at("missing_libraries") == json({"libdriver.so"}));
  CHECK(needy.at("unresolved_symbols") == json({"driver_open"}));
  CHECK(json_of({"inspect", "mismatched"}).at("mismatches").size() == 2);

  install(folder, "idle", misbehaving,
          {{"provides", {{"devices", {"idle"}}, {"kernels", {"npu"}}, {"operators", {"acme"}}}}});
  const json idle = json_of({"inspect", "idle"});
  CHECK(text_at(idle, "status") == "ok");
  CHECK(idle.at("warnings").size() == 2);
}

TEST_CASE_FIXTURE(WithNpu, "validate says how much it checked") {
  CHECK(output_of({"validate", manifest}).ends_with("is valid, and its library matches it\n"));
  CHECK(output_of({"validate", manifest, "--no-probe"}).ends_with("is valid\n"));

  const std::string unbuilt = folder.write("unbuilt.keyrail.json", manifest_for("unbuilt").dump());
  CHECK_FALSE(json_of({"validate", unbuilt}).at("library_checked").get<bool>());
  CHECK(outcome_of({"validate", unbuilt}).err.starts_with("warning: its library"));

  const Outcome broken = outcome_of({"validate", folder.write("x.keyrail.json", "{"), "--json"});
  CHECK(broken.status == 1);
  CHECK_FALSE(json::parse(broken.out).at("valid").get<bool>());
  CHECK(failure_of({"validate", folder.write("npu.json", "{}")}) == Contains("NAME.keyrail.json"));
  CHECK(failure_of({"validate", folder / "none.keyrail.json"}) == Contains("No such file"));
}

TEST_CASE_FIXTURE(WithNpu, "validate and doctor tell of keys that the loader ignores") {
  const json changes = {{"$schema", "plugin-manifest.schema.json"},
                        {"priorty", 9},
                        {"provides", {{"devices", {"typo"}}, {"kernel", {"npu"}}}}};
  const json warnings = {
      "its manifest has the key \"priorty\", which this Keyrail ignores",
      "its manifest has the key \"provides.kernel\", which this Keyrail ignores"};
  const std::string typo = install(folder, "typo", misbehaving, changes);
  CHECK(json_of({"validate", typo}).at("warnings") == warnings);
  CHECK(json_of({"validate", typo, "--no-probe"}).at("warnings") == warnings);
  CHECK(table_of({"doctor"}) == Contains("the key \"priorty\""));

  std::filesystem::remove(folder / "typo.so");
  CHECK(json_of({"validate", typo}).at("warnings").at(0) == warnings.at(0));
}

TEST_CASE_FIXTURE(WithNpu, "a later manifest loads, whatever it adds and however deep") {
  const json logging = entry_named(json_of({"plugins", "--no-probe"}), "logging");
  json later = json::parse(std::ifstream(logging.at("manifest").get<std::string>()));
  later["library"] = logging.at("library");
  later["priority"] = 1;
  later["options"]["logging"]["format"]["default"] = "json";
  json warnings;
  const auto add = [&](const std::string& pointer, const json& value) {
    later[json::json_pointer(pointer)] = value;
    std::string key = pointer.substr(1);
    std::ranges::replace(key, '/', '.');
    warnings.push_back("its manifest has the key \"" + key + "\", which this Keyrail ignores");
  };
  add("/signature", {{"by", {1, nullptr}}});
  add("/provides/formats", {{"onnx", true}});
  add("/options/logging/format/since", 1.1);
  add("/options/logging/strict", true);
  add("/options/npu", {{"clock", {{"range", {1, 9}}}}});
  add("/options/order", {"logging"});
  later["options"]["logging"]["$comment"] = {{"by", "acme"}};

  CHECK(json_of({"validate", folder.write("later.keyrail.json", later.dump())}).at("warnings") ==
        warnings);
  CHECK(outcome_of({"run", pt2("mlp"), "--mode", "logging"}).err.starts_with("{"));

  const std::string only_new =
      install(folder, "new", misbehaving, {{"provides", {{"formats", 1}}}});
  CHECK(json_of({"validate", only_new, "--no-probe"}).at("valid").get<bool>());
}

TEST_CASE("doctor finds a misspelt mode in KEYRAIL_MODES") {
  const auto prepare = [] { setenv("KEYRAIL_MODES", "logging:level=function,a=b, profiller", 1); };
  const json doctor = json::parse(output_of({"doctor", "--json"}, prepare));
  Words blamed;
  for (const json& problem : doctor.at("problems")) {
    if (problem.at("reason").get<std::string>().starts_with("KEYRAIL_MODES")) {
      blamed.push_back(problem.at("subject"));
    }
  }
  CHECK(blamed == Words{"profiller"});
}

TEST_CASE_FIXTURE(WithNpu, "explain follows a call through modes and a decomposition") {
  const json explanation = json_of({"explain", "aten::neg_", "float32[2, 3]", "--device", "npu",
                                    "--mode", "profiler", "--mode", "logging:level=function"});
  const Words path = path_in(explanation);
  REQUIRE(path.size() >= 5);
  CHECK(Words(path.begin(), path.begin() + 5) ==
        Words{"0 aten::neg_ function mode logging", "0 aten::neg_ decomposition aten",
              "1 aten::neg shape rule aten", "1 aten::neg dispatch mode profiler",
              "1 aten::neg kernel npu"});
  CHECK(text_at(explanation, "result") == "float32[2, 3]");
}

TEST_CASE_FIXTURE(WithNpu, "explain says why a kernel was passed over, and what ran instead") {
  const Words words = {"explain", "neg", "int64[4]", "--device", "npu"};
  const Words path = path_in(json_of(words));
  REQUIRE(path.size() >= 5);
  CHECK(Words(path.begin(), path.begin() + 5) ==
        Words{"0 aten::neg shape rule aten", "0 aten::neg passed over npu",
              "0 aten::neg fallback aten", "1 aten::neg shape rule aten",
              "1 aten::neg kernel cpu"});
  CHECK(table_of(words) == Contains("the kernel does not take this dtype"));
  CHECK(table_of(words) == Contains("aten::neg(int64[4]) on cpu"));
}

TEST_CASE_FIXTURE(WithNpu, "with no arguments, explain gives the steps that a call could take") {
  CHECK(path_in(json_of({"explain", "neg", "--device", "npu", "--mode", "logging"})) ==
        Words{"0 aten::neg shape rule aten", "0 aten::neg adapter aten",
              "0 aten::neg dispatch mode logging", "0 aten::neg kernel npu",
              "0 aten::neg fallback aten"});
  CHECK(path_in(json_of({"explain", "neg", "--mode", "logging", "--mode", "no_dispatch"})) ==
        path_in(json_of({"explain", "neg"})));
}

TEST_CASE_FIXTURE(WithNpu, "explain reads lists, names and dtypes, and refuses what it cannot") {
  const auto result_of = [&](const Words& words) { return text_at(json_of(words), "result"); };
  CHECK(result_of({"explain", "cat", "[float32[2, 1], float32[2, 3]]", "dim=-1"}) ==
        "float32[2, 4]");
  CHECK(result_of({"explain", "zeros", "[2, 3]", "dtype=int8", "--device", "npu"}) == "int8[2, 3]");
  CHECK(failure_of({"explain", "neg", "float33[2]"}) == Contains("cannot read the argument"));
  CHECK(failure_of({"explain", "neg", "float32[1.5]"}) == Contains("cannot read the argument"));
  CHECK(failure_of({"explain", "neg", "float32[2]", "dim=1"}) ==
        Contains("no place for \"dim=1\""));
  CHECK(failure_of({"explain", "mm", "float32[2]"}) == Contains("needs the argument \"mat2\""));
  CHECK(failure_of({"explain", "add"}) == Contains("aten::add.Tensor"));
}

TEST_CASE_FIXTURE(WithNpu, "explain shows the path up to an error or a crash") {
  const Outcome refused = outcome_of({"explain", "mm", "float32[2, 3]", "float32[2, 3]"});
  CHECK(refused.status == 1);
  CHECK(lines_of(refused.out).back().starts_with("shape rule"));

  install(folder, "crashes_running", misbehaving);
  const Outcome crashed =
      outcome_of({"explain", "neg", "float32[2]", "--device", "crashes_running"});
  CHECK(lines_of(crashed.out).back().starts_with("kernel for crashes_running"));
  CHECK(crashed.err.starts_with("error: the call crashed with SIGSEGV"));
}

TEST_CASE_FIXTURE(WithNpu, "ops gives the route of each dtype") {
  const json dtypes = entry_named(json_of({"ops", "--device", "npu"}), "aten::neg").at("routes");
  CHECK(text_at(dtypes, "float32") == "native");
  CHECK(text_at(dtypes, "int64") == "fallback");
  const Words table = lines_of(table_of({"ops", "aten::neg", "--device", "npu"}).c_str());
  CHECK(table.at(1).starts_with("native      npu     float32 "));
  CHECK(table.at(2).starts_with("fallback    aten    integer, "));
  CHECK(outcome_of({"ops", "rleu"}).err == "warning: no operator's name holds \"rleu\"\n");
}

TEST_CASE_FIXTURE(WithNpu, "ops --model shows what a model's operators come down to") {
  const json ops =
      json_of({"ops", "--device", "npu", "--model", pt2("mlp"), "--input", saved("mlp.1.in")});
  const json linear = entry_named(ops, "aten::linear");
  CHECK(text_at(linear, "route") == "decomposed");
  CHECK(linear.at("in_graph").get<bool>());
  const json product = entry_named(ops, "aten::bmm");
  CHECK(product.at("routes") == json({{"float32", "fallback"}}));
  CHECK(product.at("calls").get<int>() == 3);
  CHECK_FALSE(product.at("in_graph").get<bool>());

  const Outcome refused =
      outcome_of({"ops", "--json", "--model", fixture("refused/unknown_operators.pt2")});
  CHECK(text_at(entry_named(json::parse(refused.out), "acme::blend"), "route") == "none");
  CHECK(refused.err.starts_with("warning: the model was not run"));
}

TEST_CASE_FIXTURE(WithNpu, "run and bench end with what fell back, and the kernels to write") {
  for (const Words& command : {Words{"run"}, Words{"bench", "--runs", "2"}}) {
    Words words = command;
    words.insert(words.end(), {pt2("mlp"), "--device", "npu"});
    const std::string err = outcome_of(words).err;
    CAPTURE(err);
    // The three layers call it three times in each run.
    CHECK(err.find("warning: aten::bmm") == err.rfind("warning: aten::bmm"));
    CHECK(err.find("note: these fell back to cpu") > err.rfind("warning: "));
    CHECK(err.find("\nfloat32  aten::bmm(Tensor self, Tensor mat2) -> Tensor") !=
          std::string::npos);
  }
  const json fallbacks =
      json_of({"bench", pt2("mlp"), "--device", "npu", "--runs", "2", "--fallback", "allow"})
          .at("fallbacks");
  CHECK(entry_named(fallbacks, "aten::bmm", "operator").at("calls").get<int>() == 2 * 3);
  CHECK(std::is_sorted(fallbacks.begin(), fallbacks.end(), [](const json& left, const json& right) {
    return left.at("time_ms") > right.at("time_ms");
  }));
}
