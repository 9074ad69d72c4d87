#include "plan.hpp"

#include <keyrail/operator.hpp>

namespace keyrail::model {
namespace {

const char* copying_form(std::string_view op) {
  if (op == "aten::view" || op == "aten::_unsafe_view") {
    return "aten::reshape";
  }
  return op == "aten::view_as" ? "aten::reshape_as" : nullptr;
}

Action action_for(const Node& node) {
  constexpr Action actions[] = {Action::call,   Action::arithmetic, Action::list, Action::unpack,
                                Action::branch, Action::loop,       Action::scan};
  return node.obstacle.empty() ? actions[static_cast<size_t>(node.kind)] : Action::refuse;
}

kr_site site_of(const Node& node) {
  return {sizeof(kr_site), node.site.line, node.site.file.c_str(), node.site.module_path.c_str()};
}

class Planner {
 public:
  Planner(const Graph& graph, const Aliasing& aliasing, Device device)
      : graph_(graph),
        aliasing_(aliasing),
        device_(device),
        registers_(graph.variables.size(), no_register) {}

  Plan plan() {
    Routine body = plan(graph_.body);
    return {std::move(body), lives_.size()};
  }

 private:
  // A register is freed by the routine that sets it, so a use in a nested routine counts as one by
  // the step around it.
  struct Life {
    size_t depth;
    size_t last_step;
  };

  struct OpenRoutine {
    size_t step = 0;
    std::vector<Register> owned;
  };

  Register define(VariableId id) {
    if (graph_.variables[id].origin != Origin::computed) {
      return no_register;
    }
    registers_[id] = static_cast<Register>(lives_.size());
    lives_.push_back({open_.size() - 1, open_.back().step});
    open_.back().owned.push_back(registers_[id]);
    return registers_[id];
  }

  Source use(VariableId id) {
    const Variable& variable = graph_.variables[id];
    if (variable.origin != Origin::computed) {
      return {.constant = variable.origin == Origin::device ? box(device_) : variable.value.raw()};
    }
    Life& life = lives_.at(registers_[id]);
    life.last_step = open_.at(life.depth).step;
    return {.location = registers_[id]};
  }

  Routine plan(const Block& block) {
    Routine routine;
    open_.emplace_back();
    const auto add = [&](Step step) {
      routine.steps.push_back(std::move(step));
      ++open_.back().step;
    };
    for (const VariableId id : block.parameters) {
      routine.parameters.push_back(define(id));
    }
    for (const Node& node : block.nodes) {
      add(plan(node));
      for (const VariableId id : node.outputs) {
        if (aliasing_.must_restore(id)) {
          add({.action = Action::restore,
               .node = &node,
               .site = site_of(node),
               .targets = {use(id).location},
               .dim_order = *graph_.variables[id].type.dim_order});
        }
      }
    }
    for (const VariableId id : block.results) {
      routine.results.push_back(use(id));
    }
    for (const Register owned : open_.back().owned) {
      const size_t last = lives_[owned].last_step;
      (last < routine.steps.size() ? routine.steps[last].dying : routine.dying).push_back(owned);
    }
    open_.pop_back();
    return routine;
  }

  Step plan(const Node& node) {
    Step step{.action = action_for(node), .node = &node, .site = site_of(node)};
    if (step.action == Action::call) {
      plan_call(node, step);
    } else {
      for (const Input& input : node.inputs) {
        step.sources.push_back(use(input.variable));
      }
    }
    if (step.action == Action::arithmetic) {
      step.arithmetic = find_arithmetic(node.name);
    }
    for (const Block& block : node.blocks) {
      step.routines.push_back(plan(block));
    }
    for (const VariableId id : node.outputs) {
      step.targets.push_back(define(id));
    }
    return step;
  }

  void plan_call(const Node& node, Step& step) {
    step.op = node.op;
    const std::span<const kr_argument* const> arguments = Operator(node.op).arguments();
    for (const kr_argument* argument : arguments) {
      step.sources.push_back({.constant = argument->default_value});
    }
    bool takes_tensors = false;
    for (const Input& input : node.inputs) {
      step.sources[input.position] = use(input.variable);
      const kr_kind kind = graph_.variables[input.variable].type.kind;
      takes_tensors = takes_tensors || kind == KR_TENSOR || kind == KR_TENSOR_LIST;

      const char* copying = input.position == 0 ? copying_form(node.name) : nullptr;
      if (copying != nullptr && !aliasing_.needs_layout(input.variable)) {
        step.action = Action::view;
        step.copying_op = Operator(copying).raw();
      }
    }
    // With no tensor to follow and no device, a factory would make its result on the host.
    for (size_t i = 0; i < arguments.size() && !takes_tensors; ++i) {
      if ((arguments[i]->kinds >> KR_DEVICE & 1U) != 0) {
        step.sources[i] = {.constant = box(device_)};
      }
    }
  }

  const Graph& graph_;
  const Aliasing& aliasing_;
  Device device_;
  /// For each variable.
  std::vector<Register> registers_;
  /// For each register.
  std::vector<Life> lives_;
  std::vector<OpenRoutine> open_;
};

}  // namespace

Plan make_plan(const Graph& graph, const Aliasing& aliasing, Device device) {
  return Planner(graph, aliasing, device).plan();
}

}  // namespace keyrail::model
