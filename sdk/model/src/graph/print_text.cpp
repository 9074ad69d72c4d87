#include "printing.hpp"

#include <keyrail/call_text.hpp>

#include <algorithm>
#include <map>

namespace keyrail::model {
namespace {

// In the order of NodeKind.
constexpr std::string_view kind_names[] = {
    "call",   "arithmetic", "list",     "unpack", "branch", "loop",   "scan",  "builtin",
    "invoke", "method",     "callback", "tuple",  "dict",   "object", "get",   "set",
    "cast",   "test",       "repeat",   "leave",  "next",   "finish", "raise", "with"};

std::string title_of(const Node& node) {
  const std::string_view kind = name_of(node.kind);
  if (node.kind == NodeKind::test) {
    return text(kind, "[", node.tested, "]");
  }
  if (node.kind == NodeKind::get || node.kind == NodeKind::set) {
    return node.name.empty() ? text(kind, "[", node.index, "]")
                             : text(kind, ".", printable(node.name));
  }
  if (node.name.empty()) {
    return std::string(kind);
  }
  return node.kind > NodeKind::builtin ? text(kind, " ", printable(node.name))
                                       : printable(node.name);
}

class Printer {
 public:
  explicit Printer(const Function& function) : function_(function), graph_(function.graph) {
    for (VariableId id = 0; id < graph_.variables.size(); ++id) {
      first_of_name_.try_emplace(graph_.variables[id].name, id);
    }
  }

  std::string print() && {
    out_ = text("def ", printable(function_.name), "(", parameters(), "):\n");
    for (const std::string& requirement : requirements_of(function_)) {
      line(1, "require ", requirement);
    }
    for (VariableId id = 0; id < graph_.variables.size(); ++id) {
      if (graph_.variables[id].origin == Origin::weight) {
        line(1, "weight ", definition(id));
      }
    }
    print(graph_.body, 1, "return ");
    return std::move(out_);
  }

 private:
  template <class... Pieces>
  void line(size_t depth, const Pieces&... pieces) {
    out_ += text(std::string(2 * depth, ' '), pieces..., "\n");
  }

  std::string name(VariableId id) const {
    const std::string& given = graph_.variables[id].name;
    const bool is_first = !given.empty() && first_of_name_.at(given) == id;
    return is_first ? printable(given) : text(printable(given), "%", id);
  }

  std::string definition(VariableId id) const {
    return text(name(id), ": ", to_text(graph_.variables[id].type, graph_));
  }

  std::string use(VariableId id) const {
    const Variable& variable = graph_.variables[id];
    if (variable.origin == Origin::constant) {
      return describe(variable.value.raw());
    }
    const auto list = lists_.find(id);
    return list != lists_.end() ? list->second : name(id);
  }

  std::vector<std::string> definitions(const std::vector<VariableId>& ids) const {
    std::vector<std::string> items;
    items.reserve(ids.size());
    for (const VariableId id : ids) {
      items.push_back(definition(id));
    }
    return items;
  }

  std::vector<std::string> parameters() const {
    std::vector<std::string> items = definitions(graph_.body.parameters);
    for (size_t i = 0; i < items.size(); ++i) {
      const VariableId id = graph_.body.parameters[i];
      if (graph_.variables[id].origin == Origin::constant) {
        items[i] += " = " + use(id);
      }
    }
    return items;
  }

  // Tensors speak for themselves; a constant is hard to read without its name.
  std::vector<std::string> arguments(const Node& node) const {
    std::vector<std::string> items;
    bool by_name = false;
    for (const Input& input : node.inputs) {
      const bool skips = node.op != nullptr && input.position != items.size();
      const bool constant = graph_.variables[input.variable].origin == Origin::constant;
      by_name = !input.name.empty() && (by_name || skips || constant);
      items.push_back((by_name ? printable(input.name) + "=" : "") + use(input.variable));
    }
    return items;
  }

  void print(const Block& block, size_t depth, std::string_view ending) {
    for (const Node& node : block.nodes) {
      print(node, depth);
    }
    std::vector<std::string> results;
    results.reserve(block.results.size());
    for (const VariableId id : block.results) {
      results.push_back(use(id));
    }
    const bool has_left = !block.nodes.empty() && (is_jump(block.nodes.back().kind) ||
                                                   block.nodes.back().kind == NodeKind::raise);
    if (!results.empty() || !has_left) {
      line(depth, results.empty() ? ending.substr(0, ending.size() - 1) : ending, results);
    }
  }

  // A script may change a list, so there it matters which one is meant.
  bool is_shown_in_place(const Node& node) const {
    if (node.kind != NodeKind::list || node.outputs.empty()) {
      return false;
    }
    const Variable& list = graph_.variables[node.outputs[0]];
    return list.name.empty() && !list.type.declared;
  }

  void print(const Node& node, size_t depth) {
    if (is_shown_in_place(node)) {
      lists_[node.outputs[0]] = text("[", arguments(node), "]");
      return;
    }
    const std::string targets = node.outputs.empty() ? "" : text(definitions(node.outputs), " = ");
    const std::string title = title_of(node);
    std::string remark = to_text(node.site);
    if (!node.obstacle.empty()) {
      remark = text("UNSUPPORTED: ", printable(node.obstacle), remark.empty() ? "" : "; ", remark);
    }
    line(depth, targets, title, "(", arguments(node), ")", remark.empty() ? "" : "  # ", remark);

    for (size_t i = 0; i < node.blocks.size(); ++i) {
      const Block& block = node.blocks[i];
      if (node.kind == NodeKind::branch) {
        line(depth + 1, i == 0 ? "then:" : "else:");
      } else if (node.kind == NodeKind::with) {
        line(depth + 1, i == 0 ? "do:" : "finally:");
      } else {
        const bool condition = node.kind == NodeKind::loop && i == 0;
        line(depth + 1, condition ? "while(" : "do(", definitions(block.parameters), "):");
      }
      print(block, depth + 2, "yield ");
    }
  }

  const Function& function_;
  const Graph& graph_;
  /// A script gives one name to many variables.
  std::map<std::string_view, VariableId> first_of_name_;
  /// Unnamed lists are shown where they are used.
  std::map<VariableId, std::string> lists_;
  std::string out_;
};

}  // namespace

std::string to_text(const Type& type, const Graph& graph) {
  if (type.declared) {
    return script::to_text(*type.declared);
  }
  if (type.kind != KR_KIND_TENSOR) {
    return std::string(kind_name(type.kind));
  }
  std::string out = type.dtype ? text(*type.dtype) : "Tensor";
  if (type.sizes) {
    std::vector<std::string> sizes;
    for (const Expression& size : *type.sizes) {
      sizes.push_back(to_text(size, graph.symbols));
    }
    out += text("[", sizes, "]");
  }
  return out;
}

std::string to_text(const Site& site) {
  return describe(kr_site{sizeof(kr_site), site.line, site.file.c_str(), site.module_path.c_str()});
}

std::vector<std::string> requirements_of(const Function& function) {
  std::vector<std::string> requirements;
  requirements.reserve(function.ranges.size());
  for (const auto& [form, min, max] : function.ranges) {
    requirements.push_back(text(min != INT64_MIN ? text(min, " <= ") : "",
                                form.scale != 1 ? text(form.scale, " * ") : "",
                                printable(function.graph.symbols[form.symbol]),
                                form.offset != 0 ? text(" + ", form.offset) : "",
                                max != INT64_MAX ? text(" <= ", max) : ""));
  }
  for (const Guard& guard : function.guards) {
    requirements.push_back(to_text(guard.condition, guard.symbols));
  }
  return requirements;
}

std::string_view name_of(NodeKind kind) { return kind_names[static_cast<size_t>(kind)]; }

std::optional<NodeKind> find_node_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  return found != std::end(kind_names) ? std::optional(static_cast<NodeKind>(found - kind_names))
                                       : std::nullopt;
}

std::string to_text(const Function& function) { return Printer(function).print(); }

}  // namespace keyrail::model
