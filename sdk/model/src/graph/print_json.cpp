#include "printing.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace keyrail::model {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const kr_value& constant) {
  switch (constant.kind) {
    case KR_NONE:
      return nullptr;
    case KR_BOOLEAN:
      return unbox<bool>(constant);
    case KR_INT:
      return unbox<int64_t>(constant);
    case KR_FLOAT:
      return std::isfinite(constant.as.real) ? Json(constant.as.real) : Json(describe(constant));
    case KR_STRING:
      return std::string(unbox<std::string_view>(constant));
    case KR_INT_LIST:
      return unbox<std::vector<int64_t>>(constant);
    default:
      return describe(constant);
  }
}

Json json_of(const Variable& variable, const Graph& graph) {
  constexpr const char* origins[] = {"computed", "constant", "weight", "device"};
  Json out;
  out["name"] = variable.name;
  out["origin"] = origins[static_cast<size_t>(variable.origin)];
  out["kind"] = text(kind_name(variable.type.kind));
  if (variable.type.dtype) {
    out["dtype"] = text(*variable.type.dtype);
  }
  if (variable.type.sizes) {
    Json& sizes = out["sizes"] = Json::array();
    for (const Expression& size : *variable.type.sizes) {
      sizes.push_back(size.fixed() ? Json(*size.fixed()) : Json(to_text(size, graph.symbols)));
    }
  }
  if (variable.origin == Origin::constant) {
    out["value"] = json_of(variable.value.raw());
  }
  return out;
}

Json json_of(const Block& block);

Json json_of(const Node& node) {
  Json out;
  out["kind"] = text(name_of(node.kind));
  out["name"] = node.name;
  Json& inputs = out["inputs"] = Json::array();
  for (const Input& input : node.inputs) {
    Json& entry = inputs.emplace_back();
    entry["name"] = input.name;
    entry["variable"] = input.variable;
  }
  out["outputs"] = node.outputs;
  for (const Block& block : node.blocks) {
    out["blocks"].push_back(json_of(block));
  }
  if (node.kind == NodeKind::scan) {
    out["carried"] = node.carried;
  }
  out["module"] = node.site.module_path;
  out["file"] = node.site.file;
  out["line"] = node.site.line;
  if (!node.obstacle.empty()) {
    out["unsupported"] = node.obstacle;
  }
  return out;
}

Json json_of(const Block& block) {
  Json out;
  out["parameters"] = block.parameters;
  Json& nodes = out["nodes"] = Json::array();
  for (const Node& node : block.nodes) {
    nodes.push_back(json_of(node));
  }
  out["results"] = block.results;
  return out;
}

Json paths_of(const Nesting& nesting) {
  Json paths = Json::array();
  for (const Nesting* leaf : leaves_of(nesting)) {
    paths.push_back(leaf->path);
  }
  return paths;
}

}  // namespace

std::string to_json(const Function& function) {
  const Graph& graph = function.graph;
  Json out;
  out["name"] = function.name;
  out["inputs"] = paths_of(function.parameters);
  out["outputs"] = paths_of(function.result);
  Json& requirements = out["requires"] = Json::array();
  for (const Range& range : function.ranges) {
    requirements.push_back(to_text(range, graph));
  }
  for (const Guard& guard : function.guards) {
    requirements.push_back(to_text(guard.condition, guard.symbols));
  }
  Json& variables = out["variables"] = Json::array();
  for (const Variable& variable : graph.variables) {
    variables.push_back(json_of(variable, graph));
  }
  out["body"] = json_of(graph.body);
  return out.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace keyrail::model
