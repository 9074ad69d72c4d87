// `prepare` and `run_into`. tests/parity/test_strict.py counts their allocations and locks.
#include "fixtures.hpp"

#include <thread>

namespace {

kr::Tensor first_input(const std::string& name, int call) {
  return inputs_of(name, call)[0].tensor();
}

void check_outputs(const std::vector<kr::Tensor>& outputs, const std::string& name, int call) {
  check_matches(std::vector<kr::Value>(outputs.begin(), outputs.end()),
                numbered_tensors(kr::text("pt2/", name, ".", call, ".out.safetensors")));
}

class Counter : public kr::Mode {
 public:
  explicit Counter(int& count) : count_(count) {}
  kr::Results handle(kr::Call& call) override {
    ++count_;
    return call.proceed();
  }

 private:
  int& count_;
};

}  // namespace

TEST_CASE("a prepared method fills the caller's tensors, on any thread") {
  const kr::Tensor form = kr::Tensor::empty({1, 48}, kr::DType::float32, "meta");
  kr::PreparedMethod prepared = load("mlp").method().prepare(form);
  const std::vector<kr::Tensor> outputs = prepared.make_outputs();
  prepared.run_into(outputs, first_input("mlp", 0));
  check_outputs(outputs, "mlp", 0);
  std::thread([&] { prepared.run_into(outputs, first_input("mlp", 1)); }).join();
  check_outputs(outputs, "mlp", 1);
}

TEST_CASE("preparing leaves a model's state alone, and running changes it") {
  const kr::Model model = load("buffer_mutation");
  kr::PreparedMethod prepared = model.method().prepare(first_input("buffer_mutation", 0));
  const std::vector<kr::Tensor> outputs = prepared.make_outputs();
  prepared.run_into(outputs, first_input("buffer_mutation", 0));
  check_outputs(outputs, "buffer_mutation", 0);
  check_matches(model(first_input("buffer_mutation", 1)), "buffer_mutation", 1);
}

TEST_CASE("a prepared method writes to the inputs that its model writes to") {
  const std::vector<kr::Value> inputs = inputs_of("input_mutation");
  const std::span boxed(reinterpret_cast<const kr_value*>(inputs.data()), inputs.size());
  kr::PreparedMethod prepared = load("input_mutation").method().prepare_boxed(boxed);
  const std::vector<kr::Tensor> outputs = prepared.make_outputs();
  prepared.run_boxed_into(outputs, boxed);
  check_outputs(outputs, "input_mutation", 0);
  check_matches(inputs, numbered_tensors("pt2/input_mutation.0.after.safetensors"));
}

TEST_CASE("a mode sees the calls of a prepared method") {
  kr::PreparedMethod prepared = load("mlp").method().prepare(ones({1, 48}));
  const std::vector<kr::Tensor> outputs = prepared.make_outputs();
  const kr::Tensor input = first_input("mlp", 0);
  int count = 0;
  kr::ModeGuard counting("counter", std::make_unique<Counter>(count));
  prepared.run_into(outputs, input);
  counting.leave();
  CHECK(count >= 3);
  check_outputs(outputs, "mlp", 0);
}

TEST_CASE("a prepared method refuses other inputs and outputs") {
  kr::PreparedMethod prepared = load("mlp").method().prepare(ones({1, 48}));
  const std::vector<kr::Tensor> outputs = prepared.make_outputs();
  CHECK(error_of([&] {
          prepared.run_into(outputs, ones({2, 48}));
        }) == Contains("input 0 was prepared as float32[1, 48], but is float32[2, 48]"));
  CHECK(error_of([&] {
          prepared.run_into(outputs, kr::expand(ones({1, 1}), {1, 48}));
        }) == Contains("contiguous"));
  CHECK(error_of([&] {
          prepared.run_into({ones({12})}, ones({1, 48}));
        }) == Contains("output 0 must be float32[1, 12], but is float32[12]"));
  CHECK(error_of([&] {
          prepared.run_into({kr::Tensor()}, ones({1, 48}));
        }) == Contains("but is None"));
  CHECK(error_of([&] { prepared.run_into(outputs); }) == Contains("but got 0 and 1"));
}

TEST_CASE("prepare says why a method cannot run strictly") {
  const auto refusal = [](const std::string& name, const kr::ModelOptions& options) {
    const std::vector<kr::Value> inputs = inputs_of(name);
    return error_of([&] {
      load(name, options)
          .method()
          .prepare_boxed({reinterpret_cast<const kr_value*>(inputs.data()), inputs.size()});
    });
  };
  CHECK(refusal("cond", {}) == Contains("depends on the elements of a tensor\n  at "));
  CHECK(refusal("mlp", {.optimize = false}) == Contains("loaded with optimisation off"));
  CHECK(refusal("mlp", {.device = deferred_device()}) == Contains("not on the host"));
  CHECK(error_of([] {
          load("mlp").method().prepare(ones({1, 47}));
        }) == Contains("expected float32[1, 48]"));
}
