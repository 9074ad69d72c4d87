#include "trace.hpp"

#include "passes/geometry.hpp"

#include <algorithm>

namespace keyrail::model {
namespace {

// None for a tensor with gaps or repeats.
std::optional<std::vector<int64_t>> dim_order_of(const Tensor& shape) {
  const Dims outermost_first = memory_order(shape);
  std::vector<int64_t> order(outermost_first.begin(), outermost_first.end());
  if (shape.is_contiguous()) {
    return order;
  }
  int64_t expected = 1;
  for (auto d = order.rbegin(); d != order.rend(); ++d) {
    if (shape.size(*d) > 1 &&
        shape.stride(*d) != std::exchange(expected, expected * shape.size(*d))) {
      return std::nullopt;
    }
  }
  return order;
}

class GraphWriter {
 public:
  explicit GraphWriter(const Trace& trace) : trace_(trace), variables_(trace.tensors.size()) {}

  Graph write() && {
    for (const TensorId id : trace_.inputs) {
      graph_.body.parameters.push_back(variable_of(id));
    }
    for (const TracedCall& call : trace_.calls) {
      write(call);
    }
    for (const TensorId id : trace_.outputs) {
      graph_.body.results.push_back(variable_of(id));
    }
    return std::move(graph_);
  }

 private:
  VariableId constant(const Value& value) {
    return graph_.add({.type = {value.kind()}, .origin = Origin::constant, .value = value});
  }

  VariableId variable_of(TensorId id) {
    if (id == no_tensor) {
      return constant({});
    }
    if (!variables_[id]) {
      const TracedTensor& tensor = trace_.tensors[id];
      std::vector<Expression> sizes(tensor.shape.dim());
      std::ranges::transform(tensor.shape.sizes(), sizes.begin(),
                             [](int64_t size) { return Expression::of(size); });
      variables_[id] =
          graph_.add({.name = text(tensor.weight ? "w" : "t",
                                   tensor.weight ? weight_count_++ : computed_count_++),
                      .type = {KR_KIND_TENSOR, tensor.shape.dtype(), std::move(sizes),
                               dim_order_of(tensor.shape)},
                      .origin = tensor.weight ? Origin::weight : Origin::computed,
                      .value = tensor.weight});
    }
    return *variables_[id];
  }

  VariableId read(const Term& term, const Site& site) {
    if (term.kind != KR_KIND_TENSOR_LIST) {
      return term.is_tensor() ? variable_of(term.tensor()) : constant(term.value);
    }
    Node list{.kind = NodeKind::list, .site = site};
    for (const TensorId id : term.tensors) {
      list.inputs.push_back({variable_of(id)});
    }
    list.outputs = {graph_.add({.type = {KR_KIND_TENSOR_LIST}})};
    return graph_.body.nodes.emplace_back(std::move(list)).outputs[0];
  }

  void write(const TracedCall& call) {
    Node node{.kind = NodeKind::call, .name = std::string(call.op.name()), .site = call.site};
    node.op = call.op.raw();
    for (uint32_t i = 0; i < call.arguments.size(); ++i) {
      const kr_argument& formal = *call.op.arguments()[i];
      const Term& term = call.arguments[i];
      const bool is_named = (formal.flags & KR_ARGUMENT_KEYWORD_ONLY) != 0;
      if (!is_named || term.kind != KR_KIND_NONE || formal.default_value.kind != KR_KIND_NONE) {
        node.inputs.push_back({read(term, call.site), is_named ? formal.name : "", i});
      }
    }
    std::vector<Node> unpacks;
    for (const Term& result : call.results) {
      if (result.is_tensor()) {
        node.outputs.push_back(variable_of(result.tensor()));
        continue;
      }
      node.outputs.push_back(
          graph_.add({.name = text("t", computed_count_++), .type = {result.kind}}));
      if (result.kind == KR_KIND_TENSOR_LIST) {
        Node& unpack = unpacks.emplace_back(
            Node{.kind = NodeKind::unpack, .inputs = {{node.outputs.back()}}, .site = call.site});
        for (const TensorId id : result.tensors) {
          unpack.outputs.push_back(variable_of(id));
        }
      }
    }
    graph_.body.nodes.push_back(std::move(node));
    std::ranges::move(unpacks, std::back_inserter(graph_.body.nodes));
  }

  const Trace& trace_;
  Graph graph_;
  std::vector<std::optional<VariableId>> variables_;
  size_t weight_count_ = 0;
  size_t computed_count_ = 0;
};

}  // namespace

Site site_of(const Call& call) {
  const kr_site* site = call.site();
  return site != nullptr ? Site{site->module_path, site->file, site->line} : Site();
}

Tensor shape_of(const Tensor& tensor) {
  return Tensor::over(Storage::allocate(Device("meta"), tensor.raw()->storage->nbytes),
                      tensor.dtype(), tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

Results call_with(Operator op, std::span<const Term> arguments, Device device,
                  const std::function<Tensor(TensorId)>& tensor_of) {
  std::vector<std::vector<Tensor>> held(arguments.size());
  std::vector<kr_value> values(arguments.size());
  bool takes_tensors = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Term& term = arguments[i];
    for (const TensorId id : term.tensors) {
      held[i].push_back(id == no_tensor ? Tensor() : tensor_of(id));
      takes_tensors = true;
    }
    if (term.kind == KR_KIND_TENSOR || term.kind == KR_KIND_TENSOR_LIST) {
      values[i] = term.is_tensor() ? box(held[i][0]) : box(TensorList(held[i]));
    } else {
      values[i] = term.kind == KR_KIND_DEVICE ? box(device) : term.value.raw();
    }
  }
  for (size_t i = 0; i < arguments.size() && !takes_tensors; ++i) {
    if (values[i].kind == KR_KIND_NONE && (op.arguments()[i]->kinds >> KR_KIND_DEVICE & 1U) != 0) {
      values[i] = box(device);
    }
  }
  return op.call_boxed(values);
}

TensorId Trace::add_weight(const Tensor& weight) { return add({shape_of(weight), weight}); }

TracedCall Trace::infer(Operator op, std::vector<Term> arguments, const Site& site) {
  for (const kr_argument* formal : op.arguments().subspan(arguments.size())) {
    arguments.push_back(Term::constant(formal->default_value));
  }
  const Results shapes =
      call_with(op, arguments, Device("meta"), [&](TensorId id) { return shape(id); });
  TracedCall call{op, std::move(arguments), {}, site};
  for (const kr_value& result : shapes) {
    if (result.kind == KR_KIND_TENSOR) {
      call.results.push_back(Term::of(add({unbox<Tensor>(result)})));
    } else if (result.kind == KR_KIND_TENSOR_LIST) {
      Term& list = call.results.emplace_back(Term::list({}));
      for (const Tensor& item : unbox<TensorList>(result)) {
        list.tensors.push_back(add({item}));
      }
    } else {
      call.results.push_back(Term::constant(result));
    }
  }
  return call;
}

Graph to_graph(const Trace& trace) { return GraphWriter(trace).write(); }

}  // namespace keyrail::model
