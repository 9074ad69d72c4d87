// The backend extension "compile". recorded_calls_test.cpp runs every fixture through it.
#include "fixtures.hpp"

#include <keyrail/names.hpp>

#include <algorithm>

namespace {

using Names = std::vector<std::string>;

class Noting : public kr::Mode {
 public:
  Noting(kr::Level level, Names& seen) : level_(level), seen_(seen) {}

  kr::Results handle(kr::Call& call) override {
    seen_.emplace_back(call.op().name());
    return call.proceed();
  }
  kr::Level level() const override { return level_; }

 private:
  kr::Level level_;
  Names& seen_;
};

kr::Model load_on(const std::string& device, const std::string& name,
                  kr::Fallback fallback = kr::Fallback::allow) {
  return load(name, {.device = compiling_device(device), .fallback = fallback});
}

// What a mode sees of a run whose outputs match PyTorch's.
Names calls_in(const std::string& device, const std::string& name,
               kr::Level level = kr::Level::dispatch) {
  const kr::Model model = load_on(device, name);
  std::vector<kr::Value> inputs = inputs_of(name);
  for (kr::Value& input : inputs) {
    input = input.tensor().to(model.device());
  }
  Names seen;
  kr::ModeGuard noting("noting", std::make_unique<Noting>(level, seen));
  const kr::Output output = model.method().run(inputs);
  noting.leave();
  check_matches(output, name);
  return seen;
}

}  // namespace

TEST_CASE("claimed nodes that follow each other run as one kernel") {
  CHECK(calls_in("tiles", "mlp") == Names{"compiled::part"});
}

TEST_CASE("what is not claimed runs on kernels and through the fallback") {
  const Names seen = calls_in("tiles", "transformer");
  CHECK(std::ranges::count(seen, "compiled::part") == 2);
  CHECK(std::ranges::count(seen, "aten::gelu") == 1);
  CHECK(std::ranges::count(seen, "aten::linear") == 0);

  const doctest::String lacking =
      error_of([] { load_on("tiles", "transformer", kr::Fallback::error); });
  CHECK(lacking == Contains("aten::add.Tensor"));
  CHECK(lacking != Contains("aten::linear"));
}

TEST_CASE("a device with no kernels runs a model that it claims whole, with no fallback") {
  // This one has `relu_` and `add_`.
  const kr::Model model = load_on("greedy", "convnet", kr::Fallback::error);
  check_matches(model.method().run(inputs_of("convnet")), "convnet");
}

TEST_CASE("weights that only a part reads are not placed on the device") {
  uint64_t placed = 1;
  load("mlp", {.device = compiling_device("tiles"),
               .progress = [&](auto /*stage*/, uint64_t /*done*/, uint64_t all) { placed = all; }});
  CHECK(placed == 0);
}

TEST_CASE("a function mode and names meet the operators that the model wrote") {
  CHECK(calls_in("tiles", "mlp", kr::Level::function) ==
        Names{"aten::linear", "aten::relu", "aten::linear", "aten::relu", "aten::linear"});
  CHECK(calls_in("greedy", "convnet", kr::Level::function) ==
        calls_in("cpu", "convnet", kr::Level::function));

  const kr::Tensor input = kr::rename(inputs_of("mlp")[0].tensor(), {"N", "F"});
  const kr::Output output = load_on("tiles", "mlp")(input);
  CHECK(output.tensor().names() == Names{"N", ""});
  check_matches(output, "mlp");
}

TEST_CASE("the compare mode checks a part against the nodes that it stands for") {
  const auto compared = [](const char* device) {
    const kr::Model model = load_on(device, "mlp");
    const kr::ModeGuard comparing("compare:save=none");
    return error_of([&] { model.method().run(inputs_of("mlp")); });
  };
  CHECK(compared("tiles") == "(nothing was thrown)");
  CHECK(compared("negating") == Contains("compiled::part"));
}

TEST_CASE("a part that the compiler declines runs node by node") {
  CHECK(std::ranges::count(calls_in("declining", "mlp"), "compiled::part") == 0);
}

TEST_CASE("a compiler that fails, or a part that gives another shape, is an error") {
  CHECK(error_of([] { load_on("failing", "mlp"); }) ==
        Contains("failing could not compile the model: no room for 5 nodes"));
  CHECK(error_of([] { load_on("misshapen", "mlp").method().run(inputs_of("mlp")); }) ==
        Contains("output 0 of the part that misshapen compiled must be float32[1, 12]"));
}

TEST_CASE("nothing but its model can call a part") {
  const kr::Operator part("compiled::part");
  CHECK(error_of([&] { part.call<kr::Value>(ones({0}), kr::List<kr_value>(), kr::Device()); }) ==
        Contains("only the model that has a compiled part can call it"));
}
