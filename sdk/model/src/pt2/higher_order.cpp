// The operators of an export that take graphs or other operators. Control flow becomes nodes with
// blocks, and the rest are inlined.
#include "block_reader.hpp"

namespace keyrail::model {
namespace {

JsonView subgraph_in(JsonView input) { return input["arg"]["as_graph"]["graph"]; }
std::string operator_in(JsonView input) {
  return operator_name(input["arg"]["as_operator"].string());
}

std::vector<Input> as_inputs(const std::vector<VariableId>& variables) {
  std::vector<Input> inputs;
  inputs.reserve(variables.size());
  for (const VariableId variable : variables) {
    inputs.push_back({variable});
  }
  return inputs;
}

void require_count(size_t count, size_t expected, std::string_view what) {
  if (count != expected) {
    damaged("expected ", expected, " ", what, ", got ", count);
  }
}

}  // namespace

void BlockReader::read_higher_order(std::string_view name, Arguments inputs, Arguments outputs) {
  const auto is = [&](std::string_view known, size_t least_inputs) {
    if (name == known && inputs.size() < least_inputs) {
      damaged(name, " has ", inputs.size(), " arguments, but needs ", least_inputs);
    }
    return name == known;
  };
  if (is("cond", 4)) {
    read_cond(inputs, outputs);
  } else if (is("while_loop", 4)) {
    read_while_loop(inputs, outputs);
  } else if (is("map_impl", 3)) {
    read_scan(inputs[0], {}, inputs[1], inputs[2], outputs);
  } else if (is("scan", 4)) {
    read_scan(inputs[0], inputs.subspan(1, 1), inputs[2], inputs[3], outputs);
  } else if (is("wrap_with_set_grad_enabled", 2)) {
    read_region(inputs.subspan(1), outputs, autocast_);
  } else if (is("wrap_with_autocast", 5)) {
    // The arguments are the device type, the dtype, whether it is on and whether it caches.
    std::optional<DType> low;
    if (inputs[2]["arg"]["as_bool"].boolean()) {
      const bool on_cpu = inputs[0]["arg"]["as_string"].string() == "cpu";
      const std::optional<JsonView> dtype = inputs[1]["arg"].find("as_scalar_type");
      low = dtype ? read_dtype(*dtype) : (on_cpu ? DType::bfloat16 : DType::float16);
    }
    read_region(inputs.subspan(4), outputs, low);
  } else if (is("with_effects", 2)) {
    read_with_effects(inputs, outputs);
  } else if (is("auto_functionalized_v2", 2)) {
    read_functionalized(inputs, outputs);
  } else {
    fail(ErrorKind::unsupported, "there is no such operator");
  }
}

Block BlockReader::read_subgraph(JsonView input, size_t parameter_count,
                                 const Variables& captured) {
  const JsonView source = subgraph_in(input);
  const std::vector<JsonView> inputs = source["inputs"].items();
  require_count(inputs.size(), parameter_count + captured.size(), "inputs in a subgraph");
  Block block;
  BlockReader reader(context_, source, block, site_, autocast_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i < parameter_count) {
      block.parameters.push_back(reader.define(inputs[i]));
    } else {
      reader.bind(inputs[i], captured[i - parameter_count]);
    }
  }
  block.results = reader.read();
  return block;
}

void BlockReader::read_cond(Arguments inputs, Arguments outputs) {
  Node node{.kind = NodeKind::branch, .inputs = {{use(inputs[0]["arg"])}}};
  const Variables operands = use_spread(inputs.subspan(3));
  node.blocks.push_back(read_subgraph(inputs[1], 0, operands));
  node.blocks.push_back(read_subgraph(inputs[2], 0, operands));
  add_spread(std::move(node), outputs);
}

void BlockReader::read_while_loop(Arguments inputs, Arguments outputs) {
  Node node{.kind = NodeKind::loop, .inputs = as_inputs(use_spread(inputs.subspan(2, 1)))};
  const Variables captured = use_spread(inputs.subspan(3));
  node.blocks.push_back(read_subgraph(inputs[0], node.inputs.size(), captured));
  node.blocks.push_back(read_subgraph(inputs[1], node.inputs.size(), captured));
  add_spread(std::move(node), outputs);
}

void BlockReader::read_scan(JsonView body, Arguments carried, JsonView rows, JsonView captured,
                            Arguments outputs) {
  Node node{.kind = NodeKind::scan, .inputs = as_inputs(use_spread(carried))};
  node.carried = node.inputs.size();
  for (const VariableId variable : use_spread({&rows, 1})) {
    node.inputs.push_back({variable});
  }
  node.blocks.push_back(read_subgraph(body, node.inputs.size(), use_spread({&captured, 1})));
  add_spread(std::move(node), outputs);
}

// `inputs` are a graph and then its arguments.
void BlockReader::read_region(Arguments inputs, Arguments outputs, std::optional<DType> autocast) {
  const JsonView source = subgraph_in(inputs[0]);
  const std::vector<JsonView> parameters = source["inputs"].items();
  require_count(parameters.size(), inputs.size() - 1, "inputs in a subgraph");
  BlockReader reader(context_, source, block_, site_, autocast);
  for (size_t i = 0; i < parameters.size(); ++i) {
    reader.bind(parameters[i], use(inputs[i + 1]["arg"]));
  }
  const Variables results = reader.read();
  if (results.empty() && outputs.size() == 1 && outputs[0].choice().key() == "as_none") {
    return;
  }
  require_count(results.size(), outputs.size(), "results from a subgraph");
  for (size_t i = 0; i < outputs.size(); ++i) {
    bind(outputs[i], results[i]);
  }
}

// A token keeps side effects in order. Nodes run in order anyway, so it is only handed on.
void BlockReader::read_with_effects(Arguments inputs, Arguments outputs) {
  if (outputs.empty()) {
    damaged("with_effects gives no token");
  }
  const VariableId token = use(inputs[0]["arg"]);
  read_call(operator_in(inputs[1]), inputs.subspan(2), outputs.subspan(1));
  bind(outputs[0], token);
}

// Calls an operator that writes to its arguments on copies of them, and gives those after its own
// results. The written argument `x` arrives as `_x_base_index`, an index into `_all_bases`.
void BlockReader::read_functionalized(Arguments inputs, Arguments outputs) {
  constexpr std::string_view index_suffix = "_base_index";
  const std::string op = operator_in(inputs[0]);
  Variables copies;
  for (const JsonView input : inputs.subspan(1)) {
    if (input["name"].string() == "_all_bases") {
      for (const VariableId base : use_spread({&input, 1})) {
        copies.push_back(add_copy(base));
      }
    }
  }
  if (outputs.size() <= copies.size()) {
    damaged("auto_functionalized_v2 has too few outputs");
  }

  Node node{.kind = NodeKind::call, .name = op};
  for (const JsonView input : inputs.subspan(1)) {
    const std::string& name = input["name"].string();
    if (!name.starts_with('_')) {
      node.inputs.push_back({use(input["arg"]), name});
    } else if (name.ends_with(index_suffix) && name.size() > index_suffix.size()) {
      const std::optional<JsonView> index = input["arg"].find("as_int");
      if (index && static_cast<uint64_t>(index->integer()) >= copies.size()) {
        damaged("'", name, "' is out of range");
      }
      node.inputs.push_back({index ? copies[index->integer()] : constant({}),
                             name.substr(1, name.size() - index_suffix.size() - 1)});
    } else if (name != "_all_bases" && !name.ends_with("_alias")) {
      fail(ErrorKind::unsupported, printable(op),
           " writes to a view or a list; export without run_decompositions()");
    }
  }
  const size_t result_count = outputs.size() - copies.size();
  add_call(std::move(node), outputs.first(result_count));
  for (size_t i = 0; i < copies.size(); ++i) {
    bind(outputs[result_count + i], copies[i]);
  }
}

}  // namespace keyrail::model
