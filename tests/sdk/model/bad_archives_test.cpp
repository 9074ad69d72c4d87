#include "fixtures.hpp"

#include <random>

using namespace std::string_literals;

namespace {

const std::string code = "code/__torch__/generator/scripts.py";

doctest::String damage(const std::string& record, const std::string& from, const std::string& to) {
  return EditedModel("pt/stream.pt").replace(from, to, record).load_error();
}

doctest::String with_record(const std::string& record, const std::string& content) {
  EditedModel edited("pt/stream.pt");
  edited.records[record] = content;
  edited.deflate = true;
  return edited.load_error();
}

doctest::String refusal(const std::string& name) {
  return error_of([&] { kr::Model::load(fixture("refused/" + name)); });
}

}  // namespace

TEST_CASE("a pickle that names any other global is refused by that name") {
  CHECK(damage("data.pkl", "ccollections\nOrderedDict\n", "cstring\ncapwords\n") ==
        Contains("the Python object \"string.capwords\""));
  CHECK(with_record("constants.pkl", "\x80\2cmath\nsqrt\nK\4\x85R.") == Contains("\"math.sqrt\""));
  CHECK(damage("data.pkl", "\nStream\n", "\nRiver\n") ==
        Contains("its code has no class __torch__.generator.scripts.River"));
}

TEST_CASE("a model that needs autograd is refused at load, with all of it") {
  const doctest::String error = refusal("autograd.pt");
  CHECK(error == Contains("autograd: torch.autograd.backward, torch.autograd.grad"));
}

TEST_CASE("a quantised model is refused at load, with its operators and its custom class") {
  const doctest::String error = refusal("quantised.pt");
  CHECK(error == Contains("quantised tensors"));
  CHECK(error == Contains("quantized::linear_dynamic, "));
  CHECK(error == Contains("quantized::linear_prepack"));
  CHECK(error == Contains("custom C++ classes: quantized.LinearPackedParamsBase"));
}

TEST_CASE("a custom class that only the code names is refused at load, with the rest") {
  EditedModel edited("pt/stream.pt");
  edited.records["code/__torch__/torch/classes/acme.py"] = "class Stack:\n  capsule : Capsule\n";
  const std::string stack = "__torch__.torch.classes.acme.Stack";
  edited.replace("gain = self.gain", kr::text("gain = ", stack, ".__new__(", stack, ")"), code)
      .replace("torch.clone(", "ops.acme.blend(", code);
  CHECK(edited.load_error() == Contains("custom C++ classes: acme.Stack"));
  CHECK(edited.load_error() == Contains("no plugin provides: acme::blend"));
}

TEST_CASE("unknown operators are all listed at load, unless a branch may skip them") {
  EditedModel edited("pt/stream.pt");
  edited.replace("torch.mul(", "ops.acme.warp(", code)
      .replace("torch.clone(", "ops.acme.blend(", code);
  CHECK(edited.load_error() == Contains("acme::blend, acme::warp"));

  const kr::Model model =
      EditedModel("pt/stream.pt")
          .replace("_0 = torch.format(", "_9 = ops.acme.warp(x)\n      _0 = torch.format(", code)
          .load();
  CHECK(model(ones({2}))[1].value().as<int64_t>() == 1);
  CHECK(error_of([&] { model(ones({2}), 1); }) == Contains("acme::warp"));
}

TEST_CASE("a mistake in forward fails the load, and one in another method fails its first use") {
  const doctest::String error = damage(code, "gain = self.gain", "gain = self.gainn");
  CHECK(error == Contains("scripts.py\", line 19"));
  CHECK(error == Contains("gain = self.gainn\n"));

  const kr::Model model =
      EditedModel("pt/stream.pt").replace("torch.zero_(total)", "torch.zero_(lost)", code).load();
  CHECK(model.clone()(ones({2}))[1].value().as<int64_t>() == 1);
  CHECK(error_of([&] { model.method("reset"); }) == Contains("lost"));
}

TEST_CASE("data that does not fit the code is refused") {
  CHECK(damage(code, "calls : int", "calls : Tensor") ==
        Contains("Stream.calls should be of type Tensor, but is of type int"));
  CHECK(damage(code, "calls : int", "calls : int\n  more : int") ==
        Contains("lacks its attribute more"));
  CHECK(with_record("data/0", "") == Contains("should hold 2 elements, but holds 0"));
  CHECK(with_record("data.pkl", "\x80\2K\1.") == Contains("it holds no module"));
}

TEST_CASE("an archive from a later format is refused by its version") {
  CHECK(with_record("version", "11\n") == Contains("version is \"11\", and Keyrail reads 1 to 10"));
}

TEST_CASE("nesting, sharing and inflated code are refused past their limits") {
  CHECK(with_record("constants.pkl", "\x80\2)" + std::string(5000, '\x85') + ".") ==
        Contains("nests deeper than the limit of 200"));
  std::string doubled = "\x80\2)";
  for (int level = 0; level < 60; ++level) {
    doubled += "q\0h\0\x86"s;
  }
  CHECK(with_record("constants.pkl", doubled + ".") ==
        Contains("over the limit of 2000000 values"));
  CHECK(with_record("code/big.py", std::string((size_t{64} << 20) + 1, '\n')) ==
        Contains("code is over the limit"));
}

TEST_CASE("an archive with a byte changed anywhere loads or is refused") {
  const EditedModel original("pt/parts.pt");
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    EditedModel edited = original;
    std::string& record = edited.records.at(round % 2 == 0 ? "data.pkl" : code);
    record[random() % record.size()] = record[random() % record.size()];
    refused += error_of([&] { edited.load()(ones({2})); }) == "(nothing was thrown)" ? 0 : 1;
  }
  CHECK(refused > 100);
}
