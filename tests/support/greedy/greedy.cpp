// Compilers that claim every node, or most, and run them one by one. They trust all that the
// extension promises: no output shares memory with anything, and none has the strides that a
// kernel would have given it.
#include <keyrail/compile.h>
#include <keyrail/each_tensor.hpp>
#include <keyrail/plugin.hpp>
#include <keyrail/scope.hpp>

#include <cstring>

namespace {

namespace kr = keyrail;

using Ids = std::vector<uint32_t>;

Ids ids_of(const kr_graph_value* const* values, size_t count) {
  Ids ids(count);
  for (size_t i = 0; i < count; ++i) {
    ids[i] = values[i]->id;
  }
  return ids;
}

kr::Value list_of(const std::vector<kr_value>& items) {
  std::vector<kr::Tensor> tensors;
  for (const kr_value& item : items) {
    if (item.kind != KR_KIND_TENSOR) {
      return kr::List<kr_value>(items);
    }
    tensors.push_back(kr::unbox<kr::Tensor>(item));
  }
  return kr::TensorList(tensors);
}

class Program {
 public:
  Program(const kr_graph& part, std::string_view manner)
      : constants_(part.value_count),
        inputs_(ids_of(part.inputs, part.input_count)),
        outputs_(ids_of(part.outputs, part.output_count)),
        manner_(manner) {
    const auto place = [&](const kr::Tensor& x) { return x.to(part.device); };
    for (const kr_graph_node* node : std::span(part.nodes, part.node_count)) {
      for (const kr_graph_value* input : std::span(node->inputs, node->input_count)) {
        constants_[input->id] = kr::map_tensors(input->constant, place);
      }
      const bool is_view =
          node->op != nullptr && (node->op->name == std::string("aten::view") ||
                                  node->op->name == std::string("aten::_unsafe_view"));
      steps_.push_back({node->kind, is_view ? kr::Operator("aten::reshape").raw() : node->op,
                        ids_of(node->inputs, node->input_count),
                        ids_of(node->outputs, node->output_count)});
    }
  }

  void run(kr::Device device, const kr_value* args, kr_value* results) const {
    const kr::Scope scope({.fallback = kr::Fallback::allow});
    std::vector<kr::Value> values = constants_;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      values[inputs_[i]] = args[i];
    }
    for (const Step& step : steps_) {
      run(step, values);
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      kr::store(results[i], kr::map_tensors(values[outputs_[i]].raw(), [&](const kr::Tensor& x) {
                  return finished(x).to(device);
                }));
    }
  }

 private:
  struct Step {
    kr_node_kind kind;
    const kr_operator* op;
    Ids inputs;
    Ids outputs;
  };

  static void run(const Step& step, std::vector<kr::Value>& values) {
    std::vector<kr_value> inputs(step.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = values[step.inputs[i]].raw();
    }
    if (step.kind == KR_NODE_LIST) {
      values[step.outputs[0]] = list_of(inputs);
    } else if (step.kind == KR_NODE_UNPACK) {
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        values[step.outputs[i]] = kr::unbox<kr::TensorList>(inputs[0])[i];
      }
    } else {
      kr::Results results = kr::Operator(step.op).call_boxed(inputs);
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        values[step.outputs[i]] = results.take(i);
      }
    }
  }

  kr::Tensor finished(const kr::Tensor& x) const {
    if (manner_ == "negating" || manner_ == "misshapen") {
      return kr::Operator(manner_ == "negating" ? "aten::neg" : "aten::t").call(x);
    }
    kr::Dims column_major = x.sizes();
    for (int64_t d = 0; d < x.dim(); ++d) {
      column_major[d] = d == 0 ? 1 : column_major[d - 1] * std::max<int64_t>(x.size(d - 1), 1);
    }
    const kr::Tensor copy = kr::Tensor::empty(x.sizes(), column_major, x.dtype(), x.device());
    return kr::Operator("aten::copy_").call(copy, x);
  }

  std::vector<kr::Value> constants_;
  Ids inputs_;
  Ids outputs_;
  std::vector<Step> steps_;
  std::string_view manner_;
};

kr_status claim(void* state, const kr_graph* graph, uint32_t* labels) {
  const bool is_patchy = std::string_view(static_cast<const char*>(state)) == "patchy";
  for (uint32_t i = 0; i < graph->node_count; ++i) {
    labels[i] = is_patchy && i % 3 == 1 ? 0 : 1;
  }
  return KR_OK;
}

kr_status compile(void* state, const kr_graph* part, kr_compiled* out) {
  const std::string_view manner = static_cast<const char*>(state);
  if (manner == "declining") {
    return KR_DECLINED;
  }
  return kr::guarded([&] {
    if (manner == "failing") {
      kr::fail(kr::ErrorKind::memory, "no room for ", part->node_count, " nodes");
    }
    out->run.state = std::make_unique<Program>(*part, manner).release();
    out->run.function = [](void* program, const kr_call* call, const kr_value* args,
                           kr_value* results) {
      return kr::guarded([&] { static_cast<Program*>(program)->run(call->device, args, results); });
    };
    out->release = [](void* program) { delete static_cast<Program*>(program); };
  });
}

class Compiling : public kr::Backend {
 public:
  explicit Compiling(const char* manner)
      : compiler_{sizeof(kr_compiler), 0, const_cast<char*>(manner), claim, compile} {}

  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    return ::operator new(nbytes);
  }
  void free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
            uint64_t /*nbytes*/) noexcept override {
    ::operator delete(handle);
  }
  void copy(uint32_t /*index*/, const kr_copy& copy) override {
    std::memcpy(static_cast<char*>(copy.target->handle) + copy.target_offset,
                static_cast<char*>(copy.source->handle) + copy.source_offset, copy.nbytes);
  }
  const void* extension(std::string_view name) noexcept override {
    return name == KR_COMPILE_EXTENSION ? &compiler_ : nullptr;
  }

 private:
  kr_compiler compiler_;
};

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  for (const char* name : {"greedy", "patchy", "declining", "failing", "negating", "misshapen"}) {
    plugin.add_backend(name, std::make_unique<Compiling>(name));
  }
}
