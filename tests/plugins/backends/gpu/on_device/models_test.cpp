#include <keyrail/model.hpp>
#include <keyrail/tensor_files.hpp>

#include <filesystem>

#include "agreement.hpp"

namespace {

namespace fs = std::filesystem;

// A bundle's fixtures are not where they were when it was built.
fs::path fixtures() {
  const char* const moved = std::getenv("KEYRAIL_TEST_FIXTURES");
  return fs::path(moved != nullptr ? moved : KEYRAIL_FIXTURES) / "pt2";
}

void check_outputs(const std::vector<kr::Value>& outputs, const fs::path& expected_file) {
  const kr::FileTensors expected = kr::read_tensor_file(expected_file).tensors;
  REQUIRE(outputs.size() == expected.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const kr::Tensor& wanted = expected.at(std::to_string(i));
    if (outputs[i].is_tensor()) {
      CHECK(difference(outputs[i].tensor(), wanted, Within::summation) == "");
    } else {
      CHECK(outputs[i].as<kr::Scalar>().to<double>() == wanted.item().to<double>());
    }
  }
}

// Empty if there is no such call, or it also takes values that are not tensors.
std::vector<kr::Value> inputs_of(const kr::Method& method, const fs::path& file) {
  std::vector<kr::Value> inputs;
  if (fs::exists(file)) {
    const kr::FileTensors tensors = kr::read_tensor_file(file).tensors;
    for (size_t i = 0; tensors.size() == method.inputs().size() && i < tensors.size(); ++i) {
      inputs.emplace_back(tensors.at(std::to_string(i)).to(device()));
    }
  }
  return inputs;
}

std::vector<kr::Value> sample_inputs_of(const kr::Method& method) {
  std::vector<kr::Value> inputs = method.sample_inputs();
  for (kr::Value& input : inputs) {
    input = input.is_tensor() ? kr::Value(input.tensor().to(device())) : input;
  }
  return inputs;
}

kr::Method load_on_device(const fs::path& file) {
  return kr::Model::load(file, {.device = device().name(), .fallback = kr::Fallback::error})
      .method();
}

void check_model(const fs::path& file, const std::string& name) {
  const auto of_call = [&](int call, const char* part) {
    return fixtures() / kr::text(name, '.', call, '.', part, ".safetensors");
  };
  const kr::Method method = load_on_device(file);
  std::vector<kr::Value> inputs = sample_inputs_of(method);
  for (int call = 0; !inputs.empty(); inputs = inputs_of(method, of_call(++call, "in"))) {
    check_outputs(method.run(inputs).values(), of_call(call, "out"));
  }
}

}  // namespace

TEST_CASE("the fixture models give PyTorch's outputs, with the fallback forbidden") {
  int models = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(fixtures())) {
    const std::string file = entry.path().filename();
    const std::string name = file.substr(0, file.find('.'));
    if (file == name + ".pt2" || file == name + ".decomposed.pt2") {
      CAPTURE(file);
      CHECK_NOTHROW(check_model(entry.path(), name));
      ++models;
    }
  }
  CHECK(models > 20);
}

TEST_CASE("the convolutional and transformer fixtures give the cpu's outputs") {
  for (const char* name :
       {"convnet", "convnet.decomposed", "transformer", "transformer.decomposed"}) {
    const fs::path file = fixtures() / kr::text(name, ".pt2");
    CAPTURE(file);
    const kr::Method on_cpu = kr::Model::load(file).method();
    const kr::Method on_device = load_on_device(file);
    const std::vector<kr::Value> expected = on_cpu.run(on_cpu.sample_inputs()).values();
    const std::vector<kr::Value> outputs = on_device.run(sample_inputs_of(on_device)).values();
    REQUIRE(outputs.size() == expected.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      CHECK(outputs[i].tensor().device() == device());
      CHECK(difference(outputs[i].tensor(), expected[i].tensor(), Within::summation) == "");
    }
  }
}
