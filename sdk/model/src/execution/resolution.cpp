#include "resolution.hpp"

#include <keyrail/discovery.hpp>

#include <algorithm>

namespace keyrail::model {
namespace {

class Resolver {
 public:
  Resolver(std::optional<Device> device, Fallback fallback)
      : device_(device), fallback_(fallback) {}

  void resolve(Block& block) {
    for (Node& node : block.nodes) {
      if (node.kind == NodeKind::call && node.obstacle.empty()) {
        const Lookup& lookup = look_up(node.name);
        node.obstacle = lookup.op != nullptr ? bind(node, *lookup.op) : lookup.obstacle;
        node.op = node.obstacle.empty() ? lookup.op : nullptr;
      }
      for (Block& inner : node.blocks) {
        resolve(inner);
      }
    }
  }

 private:
  struct Lookup {
    const kr_operator* op = nullptr;
    std::string obstacle = {};
  };

  const Lookup& look_up(const std::string& name) {
    const auto [entry, is_new] = lookups_.try_emplace(name);
    if (is_new) {
      entry->second = search(name);
    }
    return entry->second;
  }

  Lookup search(const std::string& name) {
    const std::string name_space = name.substr(0, name.find("::"));
    if (std::count(name_spaces_.begin(), name_spaces_.end(), name_space) == 0) {
      return {.obstacle = text("no plugin provides the namespace '", printable(name_space), "'")};
    }
    const kr_operator* op = nullptr;
    if (name.find('\0') != std::string::npos) {
      return {.obstacle = "there is no such operator"};
    }
    if (api().find_operator(name.c_str(), &op) != KR_OK) {
      const kr_error& error = *api().last_error();
      return {.obstacle =
                  error.kind == KR_ERROR_NOT_FOUND ? "there is no such operator" : error.message};
    }
    if (!device_) {
      return {.op = op};
    }
    const RouteKind kind = route(Operator(op), *device_).kind;
    if (kind == RouteKind::none) {
      return {.obstacle = text("the device ", *device_, " has no kernel")};
    }
    if (kind == RouteKind::fallback && fallback_ == Fallback::error) {
      return {.obstacle = text("the device ", *device_, " has no kernel, and the fallback is off")};
    }
    return {.op = op};
  }

  // Returns the obstacle, if the call does not fit the schema.
  static std::string bind(Node& node, const kr_operator& op) {
    const std::span arguments(op.arguments, op.argument_count);
    std::array<bool, KR_MAX_ARGUMENTS> given{};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Input& input = node.inputs[i];
      const auto is_named = [&](const kr_argument* argument) {
        return input.name == argument->name;
      };
      input.position =
          input.name.empty()
              ? i
              : std::find_if(arguments.begin(), arguments.end(), is_named) - arguments.begin();
      if (input.position >= arguments.size() || std::exchange(given[input.position], true)) {
        return text("it takes no further argument '", printable(input.name), "'");
      }
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!given[i] && (arguments[i]->flags & KR_ARGUMENT_HAS_DEFAULT) == 0) {
        return text("the model does not give it the argument '", arguments[i]->name, "'");
      }
    }
    if (!node.outputs.empty() && node.outputs.size() != op.result_count) {
      return text("it has ", op.result_count, " results, not ", node.outputs.size());
    }
    return {};
  }

  std::optional<Device> device_;
  Fallback fallback_;
  std::vector<std::string> name_spaces_ = provided(Provision::operators);
  std::map<std::string, Lookup> lookups_;
};

void merge(Barriers& into, const Barriers& more) {
  for (const auto& [obstacle, names] : more.obstacles) {
    into.obstacles[obstacle].insert(names.begin(), names.end());
  }
  into.always_fails = into.always_fails || more.always_fails;
}

// `may_jump` is set where a run may get out of the block before its end.
Barriers barriers_in(const Block& block, const BarriersOfCallees& callees, bool& may_jump) {
  Barriers found;
  for (const Node& node : block.nodes) {
    if (!node.obstacle.empty()) {
      found.obstacles[node.obstacle].insert(printable(node.name));
      found.always_fails = true;
    } else if (node.kind == NodeKind::raise) {
      found.always_fails = true;
    } else if (const auto callee = callees.find(node.callee); callee != callees.end()) {
      merge(found, callee->second);
    } else if (node.kind == NodeKind::branch) {
      bool second_jumps = false;
      const Barriers first = barriers_in(node.blocks[0], callees, may_jump);
      const Barriers second = barriers_in(node.blocks[1], callees, second_jumps);
      may_jump = may_jump || second_jumps;
      if (first.always_fails && second.always_fails) {
        merge(found, first);
        merge(found, second);
      }
    } else if (!node.blocks.empty()) {
      // The first block of each other kind runs at least once.
      bool jumps = false;
      merge(found, barriers_in(node.blocks[0], callees, jumps));
      may_jump = jumps && node.kind == NodeKind::with;
      for_each_node(node.blocks[0], [&](const Node& inner) {
        may_jump = may_jump || inner.kind == NodeKind::finish;
      });
    }
    may_jump = may_jump || is_jump(node.kind);
    if (may_jump) {
      break;
    }
  }
  return found;
}

}  // namespace

void resolve_operators(Graph& graph, std::optional<Device> device, Fallback fallback) {
  Resolver(device, fallback).resolve(graph.body);
}

Barriers barriers_of(const Graph& graph, const BarriersOfCallees& callees) {
  bool may_jump = false;
  return barriers_in(graph.body, callees, may_jump);
}

void require_runnable(const Barriers& barriers) {
  std::string list;
  size_t count = 0;
  for (const auto& [obstacle, names] : barriers.obstacles) {
    list += text("\n  ", std::vector<std::string>(names.begin(), names.end()), ": ", obstacle);
    count += names.size();
  }
  if (count > 0) {
    fail(ErrorKind::unsupported, "the model needs ", count, " unsupported operator",
         count == 1 ? "" : "s", list,
         "\n  Add a plugin that provides what is missing, or export the model without it.");
  }
}

}  // namespace keyrail::model
