#include "compiler.hpp"

#include "tiled.hpp"

#include <keyrail/value.hpp>

#include <algorithm>
#include <memory>

namespace tiles {
namespace {

bool calls(const kr_graph_node& node, std::string_view name) {
  return node.kind == KR_NODE_CALL && node.op->name == name && node.output_count == 1;
}

bool is_constant(const kr_graph_value& value) {
  return (value.flags & KR_GRAPH_VALUE_CONSTANT) != 0;
}

bool is_layer(const kr_graph_node& node) {
  if (!calls(node, "aten::linear") || (node.flags & KR_NODE_CLAIMABLE) == 0) {
    return false;
  }
  const kr_graph_value& weight = *node.inputs[1];
  const kr_graph_value& bias = *node.inputs[2];
  return !is_constant(*node.inputs[0]) && is_constant(weight) && weight.dtype == KR_FLOAT32 &&
         weight.ndim == 2 && is_constant(bias) &&
         (bias.kind == KR_KIND_NONE || (bias.ndim == 1 && bias.sizes[0] == weight.sizes[0]));
}

kr_status claim(void* /*state*/, const kr_graph* graph, uint32_t* labels) {
  const kr_graph_value* last = nullptr;
  for (uint32_t i = 0; i < graph->node_count; ++i) {
    const kr_graph_node& node = *graph->nodes[i];
    const bool follows = calls(node, "aten::relu") && node.inputs[0] == last;
    labels[i] = is_layer(node) || follows ? 1 : 0;
    last = is_layer(node) ? node.outputs[0] : nullptr;
  }
  return KR_OK;
}

// A part, with a register for each value of its graph.
class Program {
 public:
  explicit Program(const kr_graph& part) : register_count_(part.value_count) {
    const auto ids = [](const kr_graph_value* const* values, size_t count) {
      std::vector<uint32_t> found(count);
      std::transform(values, values + count, found.begin(), [](auto* value) { return value->id; });
      return found;
    };
    inputs_ = ids(part.inputs, part.input_count);
    outputs_ = ids(part.outputs, part.output_count);
    for (const kr_graph_node* node : std::span(part.nodes, part.node_count)) {
      Step& step = steps_.emplace_back(Step{node->inputs[0]->id, node->outputs[0]->id});
      if (is_layer(*node)) {
        step.weight = pack(kr::unbox<kr::Tensor>(node->inputs[1]->constant), part.device);
        const kr::Tensor& bias = kr::unbox<kr::Tensor>(node->inputs[2]->constant);
        step.bias = bias ? bias.to(part.device) : bias;
      }
    }
  }

  void run(const kr_value* args, kr_value* results) const {
    std::vector<kr::Tensor> registers(register_count_);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      registers[inputs_[i]] = kr::unbox<kr::Tensor>(args[i]);
    }
    for (const Step& step : steps_) {
      const kr::Tensor& x = registers[step.source];
      if (step.weight && x.size(-1) != step.weight.size(1)) {
        kr::fail(kr::ErrorKind::value, "cannot multiply ", x, " by ", step.weight);
      }
      registers[step.target] = step.weight ? linear(x, step.weight, step.bias) : relu(x);
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      kr::store(results[i], registers[outputs_[i]]);
    }
  }

 private:
  /// With no weight, a `relu`.
  struct Step {
    uint32_t source;
    uint32_t target;
    kr::Tensor weight = {};
    kr::Tensor bias = {};
  };

  // Of a layer's result, which is contiguous.
  static kr::Tensor relu(const kr::Tensor& x) {
    kr::Tensor result = kr::Tensor::empty(x.sizes(), x.dtype(), x.device());
    std::transform(x.data<float>(), x.data<float>() + x.numel(), result.data<float>(),
                   [](float number) { return std::max(number, 0.0F); });
    return result;
  }

  size_t register_count_;
  std::vector<uint32_t> inputs_;
  std::vector<uint32_t> outputs_;
  std::vector<Step> steps_;
};

kr_status run(void* state, const kr_call* /*call*/, const kr_value* args, kr_value* results) {
  return kr::guarded([&] { static_cast<const Program*>(state)->run(args, results); });
}

kr_status compile(void* /*state*/, const kr_graph* part, kr_compiled* out) {
  return kr::guarded([&] {
    out->run = {run, std::make_unique<Program>(*part).release()};
    out->release = [](void* program) { delete static_cast<Program*>(program); };
  });
}

}  // namespace

const kr_compiler compiler = {sizeof(kr_compiler), 0, nullptr, claim, compile};

}  // namespace tiles
