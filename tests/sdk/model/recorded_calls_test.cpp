// Every committed model against what eager PyTorch gave.
#include "fixtures.hpp"

#include <filesystem>
#include <set>

namespace {

std::set<std::string> all_models() {
  std::set<std::string> names;
  for (const char* folder : {"pt2", "pt2_newest"}) {
    for (const auto& entry : std::filesystem::directory_iterator(fixture(folder))) {
      if (entry.path().extension() == ".pt2") {
        names.insert(kr::text(folder, "/", entry.path().filename().string()));
      }
    }
  }
  REQUIRE(names.size() > 30);
  return names;
}

std::string record_of(const std::string& model, int call, std::string_view part) {
  return kr::text(model.substr(0, model.find('.')), ".", call, ".", part, ".safetensors");
}

bool exists(const std::string& name) { return std::filesystem::exists(fixture(name)); }

// The files hold only tensors. Fixed inputs may be None, and one model takes an int.
std::vector<kr::Value> arguments(const kr::Method& method, const std::vector<kr::Tensor>& tensors,
                                 int call) {
  std::vector<kr::Value> values;
  auto next = tensors.begin();
  for (const kr_slot* slot : method.inputs()) {
    if (slot->kind == KR_KIND_TENSOR) {
      values.emplace_back(*next++);
    } else if ((slot->flags & KR_SLOT_FIXED) != 0) {
      values.emplace_back();
    } else {
      values.emplace_back(call == 0 ? 3 : 6);
    }
  }
  return values;
}

void check_calls(const std::string& name, const std::string& device) {
  const kr::Model model =
      kr::Model::load(fixture(name), {.device = device, .fallback = kr::Fallback::allow});
  REQUIRE(exists(record_of(name, 0, "in")));
  for (int call = 0; exists(record_of(name, call, "in")); ++call) {
    CAPTURE(call);
    const std::vector<kr::Tensor> inputs = numbered_tensors(record_of(name, call, "in"));
    const kr::Output output = model.method().run(arguments(model.method(), inputs, call));
    check_matches(output.values(), numbered_tensors(record_of(name, call, "out")));
    for (const kr::Value& value : output.values()) {
      CHECK((!value.is_tensor() || value.tensor().device() == kr::Device(device)));
    }
    const std::string after = record_of(name, call, "after");
    check_matches({inputs.begin(), inputs.end()},
                  numbered_tensors(exists(after) ? after : record_of(name, call, "in")));
  }
}

}  // namespace

TEST_CASE("each model gives PyTorch's outputs on the cpu") {
  for (const std::string& name : all_models()) {
    CAPTURE(name);
    CHECK_NOTHROW(check_calls(name, "cpu"));
  }
}

TEST_CASE("each model gives PyTorch's outputs on an asynchronous device, from host inputs") {
  for (const std::string& name : all_models()) {
    CAPTURE(name);
    CHECK_NOTHROW(check_calls(name, deferred_device()));
  }
}

TEST_CASE("each model gives PyTorch's outputs on devices that compile all, most or some of it") {
  for (const char* device : {"greedy", "patchy", "tiles"}) {
    CAPTURE(device);
    for (const std::string& name : all_models()) {
      CAPTURE(name);
      CHECK_NOTHROW(check_calls(name, compiling_device(device)));
    }
  }
}

TEST_CASE("each model's sample inputs are those of its first call") {
  const auto check_sample = [](const std::string& name) {
    const kr::Method forward = kr::Model::load(fixture(name)).method();
    check_matches(forward.run(forward.sample_inputs()).values(),
                  numbered_tensors(record_of(name, 0, "out")));
  };
  for (const std::string& name : all_models()) {
    CAPTURE(name);
    CHECK_NOTHROW(check_sample(name));
  }
}

TEST_CASE("a model that was zipped again, with or without compression, still runs") {
  for (const bool deflate : {false, true}) {
    EditedModel edited("pt2/convnet.pt2");
    edited.deflate = deflate;
    check_matches(edited.load().method().run(inputs_of("convnet")), "convnet");
  }
}

TEST_CASE("an operator wrapped for its writes or its side effects is called") {
  const kr::Model model = EditedModel("refused/wrapped_operators.pt2")
                              .replace("acme.bump.default", "aten.mul_.Tensor")
                              .replace("acme.note.default", "aten.neg.default")
                              .load();
  const kr::Output output =
      model(kr::Tensor::of<float>({1, 2, 3}), kr::Tensor::of<float>({2, 3, 4}));
  CHECK(output[0].tensor().to_vector<float>() == std::vector<float>{4, 9, 16});
  CHECK(output[1].tensor().to_vector<float>() == std::vector<float>{-1, -2, -3});
}
