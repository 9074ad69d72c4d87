// What describes one call: the program of a fused operator, and a call that `compare` saved.
#include "exercise.hpp"
#include "inputs.hpp"
#include "saved_call.hpp"

#include <keyrail/each_tensor.hpp>
#include <keyrail/fused.hpp>

namespace keyrail::fuzz {
namespace {

void run_pointwise(std::string_view input) {
  const std::vector<Tensor> inputs = {Tensor::of<float>({-1, 0, 2}), Tensor::of<float>({0.5})};
  const std::vector<double> numbers = {0, 6};
  // The plugins have their own copies of the parser, which libFuzzer does not follow.
  const fused::Program program(input, inputs.size(), numbers.size());
  touch(Operator("fused::pointwise").call(TensorList(inputs), input, FloatList(numbers)));
}

Strings pointwise_seeds() {
  std::string longest = "t0 = neg(x0)";
  for (size_t i = 1; i < fused::Program::max_steps; ++i) {
    longest += text("; t", i, " = add(t", i - 1, ", t", i / 2, ")");
  }
  return {"t0 = mul(x0, n1); t1 = add(t0, x1)", "t0 = clamp(x0, n0, n1); t1 = gelu(t0)", longest};
}

void run_saved_call(std::string_view input) {
  const std::string path = file_of(input);
  TensorFile file = read_tensor_file(path);
  // Its strides say how much memory the arguments take.
  is_model_running = true;
  const cli::SavedCall call = cli::saved_call_in(std::move(file), "cpu");
  std::vector<kr_value> args;
  args.reserve(call.args.size());
  for (const Value& value : call.args) {
    args.push_back(value.raw());
  }
  for (const kr_value& result : call.op.call_boxed(args, call.destination)) {
    for_each_tensor(result, touch);
  }
}

Strings saved_call_seeds() { return contents_in("tests/fixtures/saved/calls", ".safetensors"); }

}  // namespace

const Target pointwise_target = {
    "pointwise", Shape::words, run_pointwise, pointwise_seeds,
    "sub div pow maximum minimum leaky_relu abs exp expm1 log log1p sqrt rsqrt reciprocal square "
    "cube sin cos tanh erf relu sigmoid silu gelu_tanh hardswish hardsigmoid x2 n2 t32"};

const Target saved_call_target = {
    "saved_call", Shape::safetensors, run_saved_call, saved_call_seeds,
    "None bool int float str Tensor int[] float[] Tensor[] list Device ScalarType True False meta "
    "float64 complex64 int64 bfloat16 call.destination neg_ cumsum as_strided index_put"};

}  // namespace keyrail::fuzz
