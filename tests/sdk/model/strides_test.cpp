// A graph must not notice that a backend or a caller chose other strides than PyTorch had.
#include "fixtures.hpp"

namespace {

// The same elements in column-major order, some way into their storage.
kr::Tensor reversed_layout(const kr::Tensor& tensor) {
  kr::Dims strides;
  int64_t step = 1;
  for (const int64_t size : tensor.sizes()) {
    strides.push_back(step);
    step *= size;
  }
  kr::Tensor copy =
      kr::Tensor::empty({step + 3}, tensor.dtype()).restrided(tensor.sizes(), strides, 3);
  kr::Operator("aten::copy_").call(copy, tensor);
  return copy;
}

// Plays a backend that lays out every new tensor in a way of its own.
class ReverseLayouts : public kr::Mode {
 public:
  kr::Level level() const override { return kr::Level::function; }

  kr::Results handle(kr::Call& call) override {
    kr::Results results = call.proceed();
    const std::string_view name = call.op().name();
    if (name.starts_with("aten::conv") || name == "aten::add.Tensor" ||
        name == "aten::sub.Tensor" || name == "aten::mul.Tensor") {
      results.set(0, reversed_layout(results.tensor()));
    }
    return results;
  }
};

}  // namespace

TEST_CASE("views, writes through them and as_strided hold when results have other strides") {
  for (const std::string name : {"strides", "convnet", "transformer"}) {
    for (const std::string form : {"", ".decomposed"}) {
      CAPTURE(name + form);
      const kr::Method forward = load(name + form).method();
      kr::ModeGuard mode("reverse", std::make_unique<ReverseLayouts>());
      const kr::Output output = forward.run(inputs_of(name));
      mode.leave();
      check_matches(output, name);
    }
  }
}

TEST_CASE("they also hold when an input has other strides and an offset") {
  for (const char* name : {"strides", "strides.decomposed"}) {
    check_matches(load(name)(reversed_layout(inputs_of("strides")[0].tensor())), "strides");
  }
}

TEST_CASE("a write through a view reaches an input that has other strides") {
  const kr::Tensor input = reversed_layout(inputs_of("input_view_mutation")[0].tensor());
  check_matches(load("input_view_mutation")(input), "input_view_mutation");
  check_matches({input}, numbered_tensors("pt2/input_view_mutation.0.after.safetensors"));
}

TEST_CASE("as_strided is refused where the layout that it assumes cannot be restored") {
  EditedModel edited("pt2/strides.pt2");
  edited.replace(R"("strides": [{"as_int": 60}, {"as_int": 20})",
                 R"("strides": [{"as_int": 99}, {"as_int": 20})");
  CHECK(edited.load_error() == Contains("aten::as_strided: it reads the strides of a tensor"));
}
