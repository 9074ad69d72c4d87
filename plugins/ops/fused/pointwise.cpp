// A program of pointwise steps. See Note [Pointwise programs].
#include <keyrail/aten.hpp>
#include <keyrail/fused.hpp>

#include <numeric>

#include "operators.hpp"
#include "requirements.hpp"

namespace keyrail::fused {
namespace {

Dims broadcast_sizes(TensorList inputs) {
  Dims sizes;
  for (const Tensor& input : inputs) {
    while (sizes.length() < input.dim()) {
      sizes.insert(0, 1);
    }
    for (int64_t d = 1; d <= input.dim(); ++d) {
      int64_t& size = sizes[sizes.size() - d];
      if (size != 1 && input.size(-d) != 1 && input.size(-d) != size) {
        fail(ErrorKind::value, "the input ", input, " does not broadcast with the sizes ", sizes);
      }
      size = size == 1 ? input.size(-d) : size;
    }
  }
  return sizes;
}

// Without gaps, and in the order of the first input that is not broadcast.
Dims result_strides(TensorList inputs, IntList sizes) {
  Dims order(sizes);
  std::iota(order.begin(), order.end(), 0);
  const auto model = std::ranges::find_if(inputs, [&](const Tensor& input) {
    return input.sizes() == sizes && std::ranges::all_of(order, [&](int64_t d) {
             return sizes[d] == 1 || input.stride(d) != 0;
           });
  });
  if (model != inputs.end() && !model->is_contiguous()) {
    std::ranges::stable_sort(order, std::greater(), [&](int64_t d) { return model->stride(d); });
  }
  Dims strides(sizes);
  int64_t stride = 1;
  for (int64_t i = order.length() - 1; i >= 0; --i) {
    const int64_t size = std::max<int64_t>(sizes[order[i]], 1);
    strides[order[i]] = std::exchange(stride, product({stride, size}));
  }
  return strides;
}

void pointwise_shape(Shapes& out, TensorList inputs, std::string_view program, FloatList numbers) {
  if (inputs.empty() || inputs.size() > Program::max_inputs) {
    fail(ErrorKind::value, "expected 1 to ", Program::max_inputs, " inputs, got ", inputs.size());
  }
  for (const Tensor& input : inputs) {
    if (!input) {
      fail(ErrorKind::type, "an input cannot be None");
    }
    require_floating("each input", input);
    require_like("each other input", input, inputs[0]);
  }
  [[maybe_unused]] const Program checked(program, inputs.size(), numbers.size());
  const Dims sizes = broadcast_sizes(inputs);
  out.add(sizes, result_strides(inputs, sizes), inputs[0].dtype(), KR_RESULT_ANY_STRIDES);
}

Tensor evaluate(std::string_view function, TensorList x) {
  if (function == "gelu_tanh") {
    return gelu(x[0], "tanh");
  }
  if (function == "cube") {
    return x[0] * x[0] * x[0];
  }
  if (function == "leaky_relu") {
    return where(x[0] > 0, x[0], x[0] * x[1]);
  }
  if (function == "clamp") {
    return minimum(maximum(x[0], x[1]), x[2]);
  }
  if (function == "pow") {
    return pow(x[0], x[1]);
  }
  if (x.size() == 1) {
    return Operator(text("aten::", function)).call(x[0]);
  }
  const bool has_overloads = function != "maximum" && function != "minimum";
  return Operator(text("aten::", function, has_overloads ? ".Tensor" : "")).call(x[0], x[1]);
}

Tensor pointwise_formula(TensorList inputs, std::string_view source, FloatList numbers) {
  const DType dtype = is_half(inputs[0].dtype()) ? DType::float32 : inputs[0].dtype();
  const Device device = inputs[0].device();
  const Program program(source, inputs.size(), numbers.size());
  std::vector<Tensor> results;
  results.reserve(program.steps.size());
  const auto read = [&](Program::Operand operand) {
    if (operand.source == 'n') {
      return scalar_tensor(numbers[operand.index], DType::float64).to(dtype).to(device);
    }
    return operand.source == 'x' ? inputs[operand.index].to(dtype) : results[operand.index];
  };
  for (const Program::Step& step : program.steps) {
    std::vector<Tensor> operands(step.operands.size());
    std::ranges::transform(step.operands, operands.begin(), read);
    results.push_back(evaluate(step.function, operands));
  }
  const Dims sizes = broadcast_sizes(inputs);
  return copy_(Tensor::empty(sizes, result_strides(inputs, sizes), inputs[0].dtype(), device),
               results.back());
}

}  // namespace

void add_pointwise(const Plugin& plugin) {
  plugin.add_operator(
      "fused::pointwise(Tensor[] inputs, str program, float[] numbers) -> Tensor",
      {.shape_rule = closure(pointwise_shape), .decomposition = closure(pointwise_formula)});
}

}  // namespace keyrail::fused
