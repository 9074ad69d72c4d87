#include "json_arrays.hpp"
#include "printing.hpp"

namespace keyrail::model {
namespace {

Json constant_json(const kr_value& constant) {
  switch (constant.kind) {
    case KR_KIND_NONE:
      return {};
    case KR_KIND_BOOL:
      return unbox<bool>(constant);
    case KR_KIND_INT:
      return unbox<int64_t>(constant);
    case KR_KIND_FLOAT:
      return unbox<double>(constant);
    case KR_KIND_STRING:
      return unbox<std::string_view>(constant);
    case KR_KIND_INT_LIST:
      return array_of(unbox<IntList>(constant));
    case KR_KIND_FLOAT_LIST:
      return array_of(unbox<FloatList>(constant));
    case KR_KIND_LIST:
      return array_of(unbox<List<kr_value>>(constant), constant_json);
    default:
      return describe(constant);
  }
}

Json variable_json(const Variable& variable, const Graph& graph) {
  constexpr const char* origins[] = {"computed", "constant", "weight", "device"};
  Json::Members members = {{"name", variable.name},
                           {"origin", origins[static_cast<size_t>(variable.origin)]},
                           {"kind", kind_name(variable.type.kind)}};
  if (variable.type.declared) {
    members.emplace_back("type", script::to_text(*variable.type.declared));
  }
  if (variable.type.dtype) {
    members.emplace_back("dtype", name_of(*variable.type.dtype));
  }
  if (variable.type.sizes) {
    const auto size_json = [&](const Expression& size) {
      return size.fixed() ? Json(*size.fixed()) : Json(to_text(size, graph.symbols));
    };
    members.emplace_back("sizes", array_of(*variable.type.sizes, size_json));
  }
  if (variable.origin == Origin::constant) {
    members.emplace_back("value", constant_json(variable.value.raw()));
  }
  return Json::object(members);
}

Json input_json(const Input& input) {
  return Json::object({{"name", input.name}, {"variable", input.variable}});
}

Json block_json(const Block& block);

Json node_json(const Node& node) {
  Json::Members members = {{"kind", name_of(node.kind)},
                           {"name", node.name},
                           {"inputs", array_of(node.inputs, input_json)},
                           {"outputs", array_of(node.outputs)},
                           {"module", node.site.module_path},
                           {"file", node.site.file},
                           {"line", node.site.line}};
  if (!node.blocks.empty()) {
    members.emplace_back("blocks", array_of(node.blocks, block_json));
  }
  if (node.kind == NodeKind::scan) {
    members.emplace_back("carried", node.carried);
  }
  if (node.kind == NodeKind::get || node.kind == NodeKind::set) {
    members.emplace_back("index", node.index);
  }
  if (node.kind == NodeKind::test) {
    members.emplace_back("tested", script::to_text(node.tested));
  }
  if (!node.obstacle.empty()) {
    members.emplace_back("unsupported", node.obstacle);
  }
  return Json::object(members);
}

Json block_json(const Block& block) {
  return Json::object({{"parameters", array_of(block.parameters)},
                       {"nodes", array_of(block.nodes, node_json)},
                       {"results", array_of(block.results)}});
}

Json paths_of(const Nesting& nesting) {
  return array_of(leaves_of(nesting), [](const Nesting* leaf) { return leaf->path; });
}

Json function_json(const Function& function, std::span<const Function> callees) {
  const Graph& graph = function.graph;
  const auto in_graph = [&](const Variable& variable) { return variable_json(variable, graph); };
  Json::Members members = {{"name", function.name},
                           {"inputs", paths_of(function.parameters)},
                           {"outputs", paths_of(function.result)},
                           {"requires", array_of(requirements_of(function))},
                           {"variables", array_of(graph.variables, in_graph)},
                           {"body", block_json(graph.body)}};
  if (!callees.empty()) {
    const auto alone = [](const Function& callee) { return function_json(callee, {}); };
    members.emplace_back("callees", array_of(callees, alone));
  }
  return Json::object(members);
}

}  // namespace

std::string to_json(const Function& function, std::span<const Function> callees) {
  return function_json(function, callees).text() + "\n";
}

}  // namespace keyrail::model
