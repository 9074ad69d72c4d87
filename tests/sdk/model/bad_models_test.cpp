#include "fixtures.hpp"

#include <random>

namespace {

const std::string weights_config = "data/weights/model_weights_config.json";

doctest::String refusal(const std::string& path, const kr::ModelOptions& options = {}) {
  return error_of([&] { kr::Model::load(path, options); });
}

doctest::String damage(const std::string& name, const std::string& from, const std::string& to,
                       const std::string& record = "models/model.json") {
  return EditedModel("pt2/" + name + ".pt2").replace(from, to, record).load_error();
}

}  // namespace

TEST_CASE("a file that is no export is named, with what it is and the way out") {
  for (const char* name : {"state_dict.pt", "whole_model.pt", "legacy.pt"}) {
    const doctest::String error = refusal(fixture("refused/") + name);
    CHECK(error == Contains(name));
    CHECK(error == Contains("a checkpoint from torch.save"));
    CHECK(error == Contains("torch.export.save"));
  }
  CHECK(refusal(fixture("npy/float32.npy")) == Contains("NumPy"));
  CHECK(refusal(fixture("README.md")) == Contains("not a .pt2 or TorchScript model"));
  CHECK(refusal(fixture("missing.pt2")) == Contains("missing.pt2: "));

  EditedModel early("pt2/mlp.pt2");
  early.records = {{"serialized_exported_program.json", "{}"}, {"version", "8.2"}};
  CHECK(early.load_error() == Contains("Export the model again"));
}

TEST_CASE("a truncated file is refused, wherever it ends") {
  const std::string whole = content_of(fixture("pt2/mlp.pt2"));
  for (size_t size = 1000; size < whole.size(); size += 997) {
    CHECK(refusal(ScratchFolder().write("part.pt2", whole.substr(0, size))) ==
          Contains("download it again"));
  }
}

TEST_CASE("an unknown device lists the known ones") {
  const doctest::String error = refusal(fixture("pt2/mlp.pt2"), {.device = "abacus"});
  CHECK(error == Contains("abacus"));
  CHECK(error == Contains("cpu"));
}

TEST_CASE("a weight that points outside its storage is refused by name") {
  const std::string offset = R"("storage_offset": {"as_int": )";
  const std::string strides = R"("strides": [{"as_int": )";
  for (const auto& edit : std::vector<std::pair<std::string, std::string>>{
           {offset + "0", offset + "1"},
           {offset + "0", offset + "-1"},
           {offset + "0", offset + "4611686018427387904"},
           {strides + "4", strides + "5"},
           {strides + "4", strides + "-4"},
           {strides + "4", strides + "9223372036854775807"}}) {
    CAPTURE(edit.second);
    CHECK(damage("tied_weights", edit.first, edit.second, weights_config) ==
          Contains("weight 'embedding.weight': the model is damaged"));
  }
  EditedModel edited("pt2/tied_weights.pt2");
  edited.records.at("data/weights/weight_0").pop_back();
  CHECK(edited.load_error() == Contains("weight 'embedding.weight': the model is damaged"));
  edited.records.erase("data/weights/weight_0");
  CHECK(edited.load_error() == Contains("weight_0"));
}

TEST_CASE("a weight of a kind that Keyrail lacks says which") {
  const auto edit = [](const std::string& from, const std::string& to) {
    return damage("mlp", from, to, weights_config);
  };
  CHECK(edit(R"("dtype": 7)", R"("dtype": 9)") == Contains("not supported"));
  CHECK(edit(R"("layout": 7)", R"("layout": 1)") == Contains("sparse"));
  CHECK(edit(R"("use_pickle": false)", R"("use_pickle": true)") == Contains("tensor subclass"));
  CHECK(edit(R"("dtype": 7)", R"("dtype": 4)") == Contains("not what the graph takes"));
}

TEST_CASE("a damaged graph is refused with its fault") {
  CHECK(damage("mlp", R"("nodes": [)", R"("nodes": [[)") == Contains("not valid JSON"));
  CHECK(damage("mlp", R"("nodes")", R"("knots")") == Contains("'graph' lacks 'nodes'"));
  CHECK(damage("mlp", R"("major": 8)", R"("major": 9)") == Contains("schema has version 9"));
  CHECK(damage("mlp", R"("major": 8)", R"("major": "8")") == Contains("integer in 'major'"));
  CHECK(damage("mlp", R"("arg": {"as_tensor": {"name": "linear"}})",
               R"("arg": {"as_tensor": {"name": "linear_2"}})") ==
        Contains("'linear_2' is used before it is defined"));
  CHECK(damage("mlp", R"([{"as_tensor": {"name": "linear_1"}}])",
               R"([{"as_tensor": {"name": "linear"}}])") == Contains("'linear' is defined twice"));
  CHECK(damage("mlp", R"("name": "weight")", R"("name": "heft")") == Contains("argument 'heft'"));
  CHECK(damage("cond_on_size", R"(, {"as_tensor": {"name": "mul"}}])", "]") ==
        Contains("branch node do not fit"));
  CHECK(damage("cond_on_size", R"("as_tensors": [{"name": "x"}])", R"("as_tensors": [])") ==
        Contains("expected 0 inputs in a subgraph, got 1"));
  CHECK(damage("nested", R"(\"type\": \"builtins.list\")", R"(\"type\": null)") ==
        Contains("graph has 4 outputs, but its signature has 3"));
  CHECK(damage("buffer_mutation.decomposed", R"("buffer_name": "count"})",
               R"("buffer_name": "z"})") == Contains("writes to the weight 'z'"));
}

TEST_CASE("JSON that nests without end or holds too much is refused before it is parsed") {
  EditedModel edited("pt2/mlp.pt2");
  edited.records["models/model.json"] = std::string(1'000'000, '[');
  CHECK(edited.load_error() == Contains("limit of 256 levels"));
  edited.records["models/model.json"] = "[" + std::string(6'000'000, ',');
  CHECK(edited.load_error() == Contains("limit of 5000000 values"));
}

TEST_CASE("a graph that would unfold into too many variables is refused") {
  std::string items;
  for (int i = 0; i < 600'000; ++i) {
    items += R"({"as_int": 1}, )";
  }
  CHECK(damage("derived_sizes", R"("as_sym_ints": [)", R"("as_sym_ints": [)" + items) ==
        Contains("limit of 500000 variables"));
}

TEST_CASE("names from a file reach an error or a graph with their control characters escaped") {
  EditedModel edited("pt2/mlp.pt2");
  edited.replace("aten.linear", R"(aten.\u001b[2J)");
  CHECK(edited.load_error() == Contains(R"(aten::\x1b[2J)"));
  const kr::Method forward = edited.load({.allow_unsupported = true}).method();
  CHECK(forward.graph().find('\x1b') == std::string::npos);
  CHECK(forward.graph(kr::GraphFormat::json).find(R"(\u001b[2J)") != std::string::npos);
}

TEST_CASE("unsupported operators fail the load, and all are listed") {
  CHECK(refusal(fixture("refused/unknown_operators.pt2")) ==
        Contains("needs 2 unsupported operators\n  acme::blend, acme::warp: no plugin provides"));
  CHECK(refusal(fixture("refused/wrapped_operators.pt2")) == Contains("acme::bump, acme::note"));
  CHECK(EditedModel("pt2/cond_on_size.pt2")
            .replace("_operator.gt", "_operator.matmul")
            .replace("aten.sym_size", "aten.girth")
            .load_error() == Contains("_operator.matmul, aten::girth.int: there is no such"));
  CHECK(damage("scan", "higher_order.scan", "higher_order.fold") == Contains("higher_order::fold"));
  CHECK(damage("scan", "aten.tanh", "aten.tanf") == Contains("aten::tanf"));
  CHECK(damage("cond_on_size", "aten.mul", "aten.mull") == Contains("aten::mull.Tensor"));
}

TEST_CASE("one in a branch that may never run fails when it is reached") {
  const kr::Method forward =
      EditedModel("pt2/cond.pt2").replace("aten.cos", "aten.cozy").load().method();
  check_matches(forward.run(inputs_of("cond", 0)), "cond", 0);
  CHECK(error_of([&] { forward.run(inputs_of("cond", 1)); }) ==
        Contains("reached the unsupported operator aten::cozy"));
}

TEST_CASE("with the fallback off, operators that need it fail the load") {
  const doctest::String error =
      refusal(fixture("pt2/convnet.decomposed.pt2"),
              {.device = deferred_device(), .fallback = kr::Fallback::error});
  CHECK(error == Contains("aten::convolution"));
  CHECK(error == Contains("the device deferred has no kernel, and the fallback is off"));
}

TEST_CASE("a graph with any one token replaced loads and runs, or fails with an error") {
  const std::vector<std::string> junk = {"-1",
                                         "0",
                                         "2",
                                         "65",
                                         "9223372036854775807",
                                         "1.5",
                                         "null",
                                         "true",
                                         "[]",
                                         "{}",
                                         R"("x")",
                                         R"("")",
                                         R"("add")",
                                         R"("as_none")",
                                         R"("as_ints")",
                                         R"("as_tensors")",
                                         R"("as_sym_int")"};
  std::mt19937 random(1);
  int refused = 0;
  int ran = 0;
  for (const char* name : {"pt2/cond_on_size.pt2", "pt2/while_loop.pt2", "pt2/scan.pt2",
                           "pt2/derived_sizes.pt2", "pt2/autocast_bfloat16.pt2", "pt2/nested.pt2",
                           "pt2/buffer_mutation.decomposed.pt2", "pt2/strides.pt2"}) {
    const EditedModel original(name);
    for (int round = 0; round < 150; ++round) {
      EditedModel edited = original;
      std::string& json = edited.records["models/model.json"];
      const size_t start = json.find_first_of(" {[", random() % (json.size() - 30)) + 1;
      const size_t end = json.find_first_of(":,}]", start);
      json.replace(start, end - start, junk[random() % junk.size()]);

      int reports = 0;
      const auto limit = [&](kr::ModelStage, uint64_t, uint64_t) {
        if (++reports > 1000) {
          kr::fail(kr::ErrorKind::runtime, "it does not end");
        }
      };
      try {
        const kr::Method forward = edited.load({.progress = limit}).method();
        forward.graph(kr::GraphFormat::json);
        forward.graph();
        forward.run(forward.sample_inputs());
        ++ran;
      } catch (const kr::Error& error) {
        // The standard library's own exceptions would mean that a check is missing.
        CHECK_MESSAGE((error.kind() != kr::ErrorKind::runtime || reports > 0), error.what());
        ++refused;
      }
    }
  }
  CHECK(refused > 300);
  CHECK(ran > 100);
}
