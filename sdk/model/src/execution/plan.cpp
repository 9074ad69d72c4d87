#include "plan.hpp"

#include "lives.hpp"

#include <keyrail/operator.hpp>

#include <algorithm>
#include <numeric>
#include <set>

namespace keyrail::model {
namespace {

using Registers = std::vector<Register>;
using Sources = std::vector<ValueSource>;

const char* copying_form(std::string_view op) {
  if (op == "aten::view" || op == "aten::_unsafe_view") {
    return "aten::reshape";
  }
  return op == "aten::view_as" ? "aten::reshape_as" : nullptr;
}

Sources reading(const Registers& registers, bool takes) {
  Sources sources(registers.size());
  std::ranges::transform(registers, sources.begin(), [&](Register index) {
    return ValueSource{.index = index, .is_last = takes};
  });
  return sources;
}

class Planner {
 public:
  Planner(const Graph& graph, const Aliasing* aliasing, const Settings& settings)
      : graph_(graph),
        aliasing_(aliasing),
        settings_(settings),
        lives_(graph),
        homes_(graph.variables.size()) {}

  Plan plan() && {
    const Block& body = graph_.body;
    plan_.graph = &graph_;
    plan_.parameter_count = define(body.parameters).size();
    results_ = reserve(std::max<size_t>(body.results.size(), 1));
    for (uint32_t done = 0; done < body.nodes.size(); ++done) {
      // With no callback to tell, a report only looks for a cancellation.
      const NodeKind kind = body.nodes[done].kind;
      if (settings_.progress.function != nullptr || kind == NodeKind::call ||
          kind == NodeKind::callback) {
        emit({Action::report, done});
      }
      plan(body.nodes[done]);
    }
    node_ = nullptr;
    yield(body, results_);
    emit({Action::end});
    return std::move(plan_);
  }

 private:
  struct Loop {
    Registers parameters;
    Registers outputs;
    uint32_t start;
    size_t outer_clean_ups;
    std::vector<uint32_t> leaves = {};
  };

  // ---- Values ----

  Registers reserve(size_t count) {
    Registers registers(count);
    std::iota(registers.begin(), registers.end(), std::exchange(next_, next_ + count));
    plan_.register_count = std::max<size_t>(plan_.register_count, next_);
    return registers;
  }

  Registers define(const std::vector<VariableId>& ids) {
    Registers registers = reserve(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      if (graph_.variables[ids[i]].origin == Origin::computed) {
        homes_[ids[i]] = ValueSource{registers[i]};
      }
    }
    return registers;
  }

  kr_value constant_of(const Variable& variable) const {
    const kr_value& value = variable.value.raw();
    if (value.kind == KR_KIND_DEVICE) {
      return box(script::device_named(unbox<Device>(value).name(), settings_.device));
    }
    return variable.origin == Origin::device ? box(settings_.device) : value;
  }

  ValueSource use(VariableId given, Place place) {
    const VariableId id = lives_.original(given);
    const Variable& variable = graph_.variables[id];
    if (is_constant_list(variable)) {
      const Registers copy = reserve(1);
      emit({.action = Action::copy_constant, .targets = copy, .constant = &variable.value});
      return {.index = copy[0], .is_last = true};
    }
    if (!homes_[id]) {
      homes_[id] = ValueSource{static_cast<uint32_t>(plan_.constants.size()), true};
      plan_.constants.push_back(Datum::from(constant_of(variable)));
    }
    return {homes_[id]->index, homes_[id]->is_constant, lives_.ends_at(id, place)};
  }

  Sources use_inputs(const Node& node) {
    Sources sources(node.inputs.size());
    std::ranges::transform(node.inputs, sources.begin(),
                           [&](const Input& input) { return use(input.variable, &node); });
    return sources;
  }

  Registers dying_at(Place place) const {
    Registers dying;
    for (const VariableId id : lives_.dying_at(place)) {
      const kr_kind kind = graph_.variables[id].type.kind;
      if (kind == KR_KIND_NONE || kind >= KR_KIND_TENSOR) {
        dying.push_back(homes_[id]->index);
      }
    }
    return dying;
  }

  // ---- Steps ----

  uint32_t here() const { return plan_.steps.size(); }

  uint32_t emit(Step step) {
    step.node = node_;
    if (node_ != nullptr) {
      const Site& site = node_->site;
      step.site = {sizeof(kr_site), site.line, site.file.c_str(), site.module_path.c_str()};
    }
    plan_.steps.push_back(std::move(step));
    return here() - 1;
  }

  void land(uint32_t jump) { plan_.steps[jump].number = here(); }

  // As if all at once. A block that has an exit may have too few sources.
  void move(const Sources& sources, const Registers& targets, Registers dying = {}) {
    Step step{Action::move};
    std::set<Register> written;
    for (size_t i = 0; i < std::min(sources.size(), targets.size()); ++i) {
      if (!sources[i].is_constant && written.contains(sources[i].index)) {
        const Registers aside = reserve(sources.size());
        move(sources, aside);
        move(reading(aside, true), targets, std::move(dying));
        return;
      }
      if (sources[i].is_constant || sources[i].index != targets[i]) {
        written.insert(targets[i]);
        step.sources.push_back(sources[i]);
        step.targets.push_back(targets[i]);
      }
    }
    written.insert(targets.begin(), targets.end());
    std::erase_if(dying, [&](Register index) { return written.contains(index); });
    step.dying = std::move(dying);
    if (!step.targets.empty() || !step.dying.empty()) {
      emit(std::move(step));
    }
  }

  void yield(const Block& block, const Registers& targets) {
    Sources sources(block.results.size());
    std::ranges::transform(block.results, sources.begin(),
                           [&](VariableId id) { return use(id, &block); });
    move(sources, targets, dying_at(&block));
  }

  // Blocks that never run at once share their registers.
  void plan(const Block& block, const Registers& targets, bool shares_registers = true) {
    const Node* owner = node_;
    const Register first = next_;
    for (const Node& node : block.nodes) {
      plan(node);
    }
    node_ = owner;
    yield(block, targets);
    next_ = shares_registers ? first : plan_.register_count;
  }

  void plan(const Node& node) {
    if (lives_.is_idle(node)) {
      return;
    }
    node_ = &node;
    const Registers outputs = define(node.outputs);
    if (!node.obstacle.empty()) {
      emit({Action::refuse});
    } else if (is_jump(node.kind)) {
      plan_jump(node);
    } else if (!node.blocks.empty()) {
      plan_blocks(node, outputs);
      restore(node);
      move({}, {}, dying_at(&node));
    } else {
      emit(node.kind == NodeKind::call ? plan_call(node, outputs) : plan_step(node, outputs));
      restore(node);
      plan_.steps.back().dying = dying_at(&node);
    }
  }

  void restore(const Node& node) {
    for (const VariableId id : node.outputs) {
      if (aliasing_ != nullptr && aliasing_->must_restore(id)) {
        emit({.action = Action::restore,
              .targets = {homes_[id]->index},
              .dim_order = *graph_.variables[id].type.dim_order});
      }
    }
  }

  Step plan_step(const Node& node, const Registers& outputs) {
    Step step{.action = Action::node, .sources = use_inputs(node), .targets = outputs};
    if (node.kind == NodeKind::builtin) {
      step.action = Action::builtin;
      step.builtin = script::find_builtin(node.name);
    } else if (node.kind == NodeKind::arithmetic) {
      step.arithmetic = find_arithmetic(node.name);
    } else if (node.kind == NodeKind::get) {
      step.action = Action::get;
      step.number = node.index;
    } else if (node.kind == NodeKind::invoke) {
      step.action = Action::invoke;
    } else if (node.kind == NodeKind::cast) {
      step.action = Action::move;
    }
    return step;
  }

  Step plan_call(const Node& node, const Registers& outputs) {
    auto call = std::make_unique<OperatorCall>(node.op, settings_.device);
    bool takes_tensors = false;
    for (const Input& input : node.inputs) {
      const Variable& variable = graph_.variables[lives_.original(input.variable)];
      if (const Node* list = lives_.gathered(input.variable)) {
        Sources items = use_inputs(*list);
        call->set_items(input.position, std::move(items), plan_.constants.data());
      } else if (variable.origin != Origin::computed) {
        call->set_constant(input.position, constant_of(variable));
      } else {
        call->set_source(input.position, use(input.variable, &node));
      }
      const kr_kind kind = graph_.variables[input.variable].type.kind;
      takes_tensors = takes_tensors || kind == KR_KIND_TENSOR || kind == KR_KIND_TENSOR_LIST;

      const char* copying = input.position == 0 ? copying_form(node.name) : nullptr;
      if (copying != nullptr &&
          (aliasing_ == nullptr || !aliasing_->needs_layout(input.variable))) {
        call->set_copying_form(Operator(copying).raw());
      }
    }
    if (!takes_tensors) {
      call->default_to_own_device();
    }
    return {.action = Action::call, .targets = outputs, .call = std::move(call)};
  }

  // ---- Control ----

  void plan_blocks(const Node& node, const Registers& outputs) {
    const Sources inputs = use_inputs(node);
    if (node.kind == NodeKind::branch) {
      const uint32_t to_second = emit({.action = Action::jump_unless, .sources = inputs});
      plan(node.blocks[0], outputs);
      const uint32_t to_end = emit({Action::jump});
      land(to_second);
      plan(node.blocks[1], outputs);
      land(to_end);
    } else if (node.kind == NodeKind::repeat) {
      plan_repeat(node.blocks[0], inputs, outputs);
    } else if (node.kind == NodeKind::loop) {
      plan_loop(node.blocks[0], node.blocks[1], inputs, outputs);
    } else if (node.kind == NodeKind::scan) {
      plan_scan(node.blocks[0], inputs, outputs);
    } else {
      plan_with(node.blocks[0], node.blocks[1], outputs);
    }
  }

  void plan_repeat(const Block& body, const Sources& inputs, const Registers& outputs) {
    const Registers parameters = define(body.parameters);
    move(inputs, parameters);
    Loop loop{parameters, outputs, here(), clean_ups_};
    Loop* outer = std::exchange(loop_, &loop);
    plan(body, parameters);
    loop_ = outer;
    emit({Action::jump_back, loop.start});
    for (const uint32_t leave : loop.leaves) {
      land(leave);
    }
    move({}, {}, parameters);
  }

  // The outputs carry the values between the two blocks.
  void plan_loop(const Block& test, const Block& body, const Sources& inputs,
                 const Registers& outputs) {
    const Registers goes_on = reserve(1);
    move(inputs, outputs);
    const uint32_t start = here();
    move(reading(outputs, false), define(test.parameters));
    plan(test, goes_on);
    const uint32_t to_end = emit({.action = Action::jump_unless, .sources = {{goes_on[0]}}});
    move(reading(outputs, true), define(body.parameters));
    plan(body, outputs);
    emit({Action::jump_back, start});
    land(to_end);
  }

  void plan_scan(const Block& body, const Sources& inputs, Registers targets) {
    const Registers results = reserve(targets.size());
    const Registers parameters = define(body.parameters);
    targets.insert(targets.end(), parameters.begin(), parameters.end());
    targets.insert(targets.end(), results.begin(), results.end());
    const uint32_t scan = emit({.action = Action::scan, .sources = inputs, .targets = targets});
    plan(body, results);
    emit({Action::end});
    land(scan);
  }

  void plan_with(const Block& body, const Block& clean_up, const Registers& outputs) {
    const uint32_t defer = emit({Action::defer});
    plan(clean_up, {}, false);
    emit({Action::end});
    land(defer);
    ++clean_ups_;
    plan(body, outputs);
    --clean_ups_;
    emit({Action::clean_up, 1});
  }

  void plan_jump(const Node& node) {
    const Sources inputs = use_inputs(node);
    const size_t staying = node.kind == NodeKind::finish ? 0 : loop_->outer_clean_ups;
    if (clean_ups_ > staying) {
      emit({Action::clean_up, static_cast<uint32_t>(clean_ups_ - staying)});
    }
    if (node.kind == NodeKind::finish) {
      move(inputs, results_);
      emit({Action::end});
    } else if (node.kind == NodeKind::next) {
      move(inputs, loop_->parameters);
      emit({Action::jump_back, loop_->start});
    } else {
      move(inputs, loop_->outputs);
      loop_->leaves.push_back(emit({Action::jump}));
    }
  }

  const Graph& graph_;
  const Aliasing* aliasing_;
  const Settings& settings_;
  Lives lives_;
  /// For each variable, once it has one.
  std::vector<std::optional<ValueSource>> homes_;
  Plan plan_;
  Registers results_;
  Register next_ = 0;
  const Node* node_ = nullptr;
  Loop* loop_ = nullptr;
  /// How many `with` bodies are open.
  size_t clean_ups_ = 0;
};

}  // namespace

Plan make_plan(const Graph& graph, const Aliasing* aliasing, const Settings& settings) {
  return Planner(graph, aliasing, settings).plan();
}

}  // namespace keyrail::model
