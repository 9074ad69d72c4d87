// TorchScript archives. tests/fixtures/generator/scripts.py has the source of the small ones.
#include "fixtures.hpp"

#include <atomic>
#include <thread>

using kr::ValueTree;

namespace {

const std::array<std::string, 2> folders = {"pt/", "pt_1.12/"};

kr::Tensor floats(std::initializer_list<float> values) { return kr::Tensor::of<float>(values); }

void check_floats(const kr::Output& output, std::initializer_list<float> expected) {
  check_matches(output.values(), {floats(expected)});
}

kr::Model archive(const std::string& name, const kr::ModelOptions& options = {}) {
  return kr::Model::load(fixture(name), options);
}

void check_network(const std::string& stem, const std::string& form) {
  CAPTURE(stem);
  CAPTURE(form);
  const kr::Model model = archive(kr::text(stem, ".", form, ".pt"));
  check_matches(model(numbered_tensors(stem + ".in.safetensors")[0]).values(),
                numbered_tensors(stem + ".out.safetensors"));
}

}  // namespace

TEST_CASE("networks match PyTorch, whichever release wrote them and however") {
  for (const char* form : {"scripted", "traced"}) {
    check_network("pt_1.5/convnet", form);
    check_network("pt_1.5/recurrent", form);
  }
  for (const std::string& folder : folders) {
    for (const char* form : {"scripted", "traced", "frozen"}) {
      for (const char* name : {"convnet", "recurrent", "encoder"}) {
        check_network(folder + name, form);
      }
    }
  }
}

TEST_CASE("an archive has no sample inputs, not even a trace") {
  for (const char* name : {"pt/convnet.traced.pt", "pt/stream.pt"}) {
    CHECK(error_of([&] { archive(name).method().sample_inputs(); }) ==
          Contains("no sample inputs"));
  }
}

TEST_CASE("state lasts from call to call, and another method can reset it") {
  for (const std::string& folder : folders) {
    const kr::Model model = archive(folder + "stream.pt");
    model(floats({1, 1}));
    const kr::Output second = model(floats({1, 2}), 8000);
    check_floats(second[0], {4, 9});
    CHECK(second[1].value().as<int64_t>() == 2);
    CHECK(model.attribute("history")[1].value().as<double>() == 3);

    CHECK(model.method("reset")().value().is_none());
    check_floats(model(floats({1, 0}))[0], {2, 0});
    // The writes did not reach the file.
    check_floats(archive(folder + "stream.pt").attribute("total"), {0, 0});
  }
}

TEST_CASE("a script's own exception keeps its message") {
  CHECK(error_of([] {
          archive("pt/stream.pt")(floats({1, 1}), 44100);
        }) == Contains("ValueError: cannot run at 44100 Hz"));
}

TEST_CASE("enums, objects, interfaces, hooks, forks and __setstate__ all come back") {
  for (const std::string& folder : folders) {
    const kr::Model model = archive(folder + "parts.pt");
    const kr::Output reading = model(floats({3, -3}));
    // -((2 * relu(x) + 1) + (x + [10, 20]) + [100, 200])
    check_floats(reading["level"], {-120, -218});
    CHECK(reading["steps"].value().as<int64_t>() == 5);
    CHECK(model.method("describe")().value().as<std::string_view>() == "café 1099511627776");
    check_floats(model.method("restored.forward")(floats({1, 1})), {11, 21});
    CHECK(model.attribute("speed")["name"].value().as<std::string_view>() == "FAST");
  }
}

TEST_CASE("a host can set an attribute, to a value of its type") {
  const kr::Model model = archive("pt/parts.pt");
  model.set_attribute("speed", 1);
  model.set_attribute("restored.offset", floats({0, 0}));
  check_floats(model(floats({3, -3}))["level"], {-10, 2});

  CHECK(error_of([&] { model.set_attribute("large", 0.5); }) ==
        Contains("large must be of type int, got 0.5"));
  CHECK(error_of([&] { model.attribute("restored.nothing"); }) ==
        Contains("no attribute 'restored.nothing'"));
}

TEST_CASE("a model may have no forward") {
  CHECK(error_of([] { archive("pt/signatures.pt").method(); }) ==
        Contains("has no method 'forward'. Its methods are: "));
  const std::vector<std::string> names = archive("pt/stream.pt").methods();
  CHECK(names == std::vector<std::string>{"forward", "reset", "spin"});
}

TEST_CASE("slots describe defaults, optionals and containers") {
  const kr::Method total = archive("pt/signatures.pt").method("total");
  REQUIRE(total.inputs().size() == 3);
  CHECK(total.inputs()[0]->kind == KR_KIND_TENSOR_LIST);
  CHECK(total.inputs()[0]->flags == KR_SLOT_NESTED);
  CHECK(total.inputs()[0]->type == std::string("List[Tensor]"));
  CHECK(total.inputs()[1]->fixed_value.as.real == 1);
  CHECK(total.inputs()[2]->flags == (KR_SLOT_OPTIONAL | KR_SLOT_HAS_DEFAULT | KR_SLOT_ANY_TENSOR));
}

TEST_CASE("flat arguments hold containers as lists, and may stop at the defaults") {
  const kr::Model model = archive("pt/signatures.pt");
  const std::vector<kr::Tensor> xs = {floats({1, 2}), floats({10, 20})};
  check_floats(model.method("total")(kr::TensorList(xs)), {11, 22});
  check_floats(model.method("total")(kr::TensorList(xs), 2, xs[0]), {23, 46});
  CHECK(error_of([&] { model.method("total")(); }) ==
        Contains("total() takes (xs: List[Tensor], scale: float, bias: Optional[Tensor])"));

  const kr::Value pair = kr::List<kr_value>({kr::box("a"), kr::box(xs[0])});
  const kr::Value table = kr::List<kr_value>({pair.raw()});
  kr_value sizes{};
  REQUIRE(kr_method_run(model.method("sizes").raw(), &table.raw(), 1, &sizes) == KR_OK);
  CHECK(kr::describe(kr::Value::take(sizes).raw()) == "[['a', [2]]]");
}

TEST_CASE("a value that does not fit is named, down to the item") {
  const kr::Method total = archive("pt/signatures.pt").method("total");
  CHECK(error_of([&] {
          total.call({ValueTree::list({floats({1}), 2})});
        }) ==
        Contains("xs must be of type List[Tensor], got a list of 2 items, which has 2 in place of "
                 "Tensor"));
  CHECK(error_of([&] { total.call({ValueTree(2.0).named("scale")}); }) ==
        Contains("total() needs the argument xs: List[Tensor]"));
}

TEST_CASE("on another device, state lives there and writes to an input come back") {
  const kr::ModelOptions options{.device = deferred_device(), .fallback = kr::Fallback::allow};
  const kr::Model stream = archive("pt/stream.pt", options);
  stream(floats({1, 1}));
  check_floats(stream.clone()(floats({1, 2}))[0], {4, 9});
  CHECK(stream.attribute("total").tensor().device() == stream.device());

  const kr::Tensor x = floats({1, 2});
  archive("pt/signatures.pt", options).method("double_")(x);
  check_matches({x}, {floats({2, 4})});
}

TEST_CASE("what was saved on a GPU loads onto the device that was asked for") {
  using namespace std::string_literals;
  EditedModel edited("pt/parts.pt");
  edited.replace("X\3\0\0\0cpu"s, "X\6\0\0\0cuda:1"s, "data.pkl");
  edited.deflate = true;
  const kr::Model model = edited.load();
  check_floats(model(floats({3, -3}))["level"], {-120, -218});
  CHECK(model.attribute("home").value().as<kr::Device>() == model.device());
}

TEST_CASE("a clone shares the weights, and not the state") {
  const kr::Model model = archive("pt/stream.pt");
  model(floats({1, 1}));
  const kr::Model clone = model.clone();
  model.method("reset")();

  check_floats(clone(floats({1, 1}))[0], {4, 6});
  CHECK(clone.attribute("history").size() == 2);
  CHECK(model.attribute("history").size() == 0);
  CHECK(clone.attribute("gain").tensor().data<float>() ==
        model.attribute("gain").tensor().data<float>());
}

TEST_CASE("threads take turns at a model's state, and may compile its methods at once") {
  const kr::Model model = archive("pt/stream.pt");
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 50; ++i) {
          model.method("spin")(2);
          model(floats({1, 1}));
          model.clone()(floats({5, 5}));
        }
      });
    }
  }
  check_floats(model.attribute("total"), {400, 600});
  CHECK(model.attribute("history").size() == 200);
}

TEST_CASE("another thread can cancel a script's endless loop, and leaves its clones alone") {
  std::atomic<int> reports = 0;
  const auto note = [&](kr::ModelStage stage, uint64_t, uint64_t) {
    reports += stage == kr::ModelStage::run ? 1 : 0;
    reports.notify_one();
  };
  const kr::Model model = archive("pt/stream.pt", {.progress = note});
  const kr::Model clone = model.clone();
  int reports_when_cancelled = 0;
  std::jthread canceller([&] {
    reports.wait(0);
    clone.cancel();
    for (const int first = reports; reports < first + 10;) {
      std::this_thread::yield();
    }
    reports_when_cancelled = reports;
    model.cancel();
  });

  CHECK(error_of([&] { model.method("spin")(1); }) == Contains("the run was cancelled"));
  canceller.join();
  CHECK(reports_when_cancelled > 10);
  CHECK(model.method("spin")(2).value().as<int64_t>() == 0);
}

TEST_CASE("an archive's extra files can be read, and are saved with it") {
  const ScratchFolder folder;
  archive("pt/stream.pt").save(folder / "stream.safetensors");
  for (const kr::Model& model :
       {archive("pt_1.12/stream.pt"), kr::Model::load(folder / "stream.safetensors")}) {
    CHECK(model.extra_files() == std::vector<std::string>{"config.json", "table.bin"});
    CHECK(model.extra_file("table.bin") == std::string("\0\1\xff", 3));
    check_floats(model(floats({1, 1}))[0], {2, 3});
  }
}

// Its source is in tests/fixtures/make_saved.py.
TEST_CASE("a host runs a script that was saved in format version 1") {
  const kr::Model model = archive("saved/version_1.safetensors");
  CHECK(model.methods() == std::vector<std::string>{"forward", "report"});
  check_floats(model(floats({1, -2})), {0, 11});
  check_floats(model.attribute("calls"), {1});
  check_floats(model.attribute("linear.bias"), {-1, 0});
}

TEST_CASE("operators mean what they did in the archive's version") {
  const auto results = [](const char* version, const std::string& steps) {
    EditedModel edited("pt/changed.pt");
    edited.records.erase(".data/version");
    edited.records["version"] = version;
    edited.replace("space(0, 1, 5)", "space(0, 1" + steps + ")",
                   "code/__torch__/generator/scripts.py");
    const kr::Model model = edited.load();
    const kr::Tensor x = kr::Tensor::of<int64_t>({-7});
    return std::pair(model, model(x, kr::Tensor::of<int64_t>({2})));
  };
  const auto [oldest_model, oldest] = results("3\n", "");
  CHECK(oldest[0].tensor().item().to<double>() == -3);
  CHECK(oldest[1].tensor().item().to<double>() == -3);
  CHECK(oldest[2].tensor().item().to<double>() == -3.5);
  CHECK(oldest[4].tensor().dtype() == kr::DType::float32);
  CHECK(oldest[5].tensor().numel() == 100);
  CHECK(oldest[6].tensor().numel() == 100);
  const kr::Tensor seven = kr::Tensor::of<int64_t>({7});
  CHECK(oldest_model.method("halve_")(seven).tensor().item().to<double>() == 3);

  const kr::Output newer = results("5\n", ", 5").second;
  CHECK(newer[0].tensor().item().to<double>() == -3.5);
  CHECK(newer[4].tensor().dtype() == kr::DType::int64);
  CHECK(newer[5].tensor().numel() == 5);
}
