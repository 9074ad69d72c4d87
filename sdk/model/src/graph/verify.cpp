#include "verify.hpp"

#include "printing.hpp"
#include "script/builtins.hpp"

namespace keyrail::model {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), states_(graph.variables.size()) {}

  void verify() {
    const Block& body = graph_.body;
    verify(body, body.parameters.size(), body.results.size(), {.may_finish = true});
  }

 private:
  enum class State { undefined, visible, gone };

  struct Loop {
    const Node& node;
    bool is_left = false;
  };

  /// Which exits are allowed.
  struct Surroundings {
    Loop* loop = nullptr;
    bool may_finish = false;
  };

  template <class... Pieces>
  void require(bool holds, const Pieces&... symptom) const {
    if (!holds) {
      const std::string place = current_ != nullptr ? to_text(current_->site) : "";
      fail(ErrorKind::format, "the model is damaged: ", symptom..., place.empty() ? "" : " at ",
           place);
    }
  }

  void require_fit(bool holds, const Node& node) {
    current_ = &node;
    require(holds, "the inputs and outputs of its ", name_of(node.kind), " node do not fit");
  }

  bool is_computed(VariableId id) const {
    require(id < states_.size(), "there is no variable ", id);
    return graph_.variables[id].origin == Origin::computed;
  }

  std::optional<size_t> field_count(VariableId id) const {
    require(id < states_.size(), "there is no variable ", id);
    const script::ClassPtr definition = class_of(graph_, id);
    return definition ? std::optional(definition->fields.size()) : std::nullopt;
  }

  void define(VariableId id) {
    if (is_computed(id)) {
      require(states_[id] == State::undefined, "the variable ", id, " is defined twice");
      states_[id] = State::visible;
      visible_.push_back(id);
    }
  }

  void use(VariableId id) const {
    require(!is_computed(id) || states_[id] == State::visible, "the variable ", id,
            " is used where it is not defined");
  }

  // Each of these gives whether it is an exit, or has one. See Note [Exits].
  bool verify(const Block& block, size_t parameters, size_t results, Surroundings around) {
    const Node* owner = current_;
    const size_t outer = visible_.size();
    require(++depth_ <= max_block_depth, "its blocks nest more than ", max_block_depth, " deep");
    for (const VariableId id : block.parameters) {
      define(id);
    }
    bool exits = false;
    for (const Node& node : block.nodes) {
      exits = verify(node, around) || exits;
    }
    for (const VariableId id : block.results) {
      use(id);
    }
    if (owner != nullptr) {
      require_fit(
          block.parameters.size() == parameters && (exits || block.results.size() == results),
          *owner);
    }
    for (; visible_.size() > outer; visible_.pop_back()) {
      states_[visible_.back()] = State::gone;
    }
    --depth_;
    return exits;
  }

  bool verify(const Node& node, Surroundings around) {
    current_ = &node;
    for (const Input& input : node.inputs) {
      use(input.variable);
    }
    require_fit(is_well_formed(node, around), node);
    require(node.obstacle.empty() || node.kind == NodeKind::call, "its ", name_of(node.kind),
            " node is marked as an unsupported operator");
    const bool exits = verify_control(node, around);
    for (const VariableId id : node.outputs) {
      require_fit(is_computed(id) || node.kind != NodeKind::cast, node);
      define(id);
    }
    return exits;
  }

  bool is_well_formed(const Node& node, Surroundings around) const {
    const size_t inputs = node.inputs.size();
    const size_t outputs = node.outputs.size();
    const size_t blocks = node.blocks.size();
    switch (node.kind) {
      case NodeKind::branch:
        return blocks == 2 && inputs == 1;
      case NodeKind::loop:
        return blocks == 2 && inputs == outputs;
      case NodeKind::with:
        return blocks == 2 && inputs == 0;
      case NodeKind::scan:
        return blocks == 1 && node.carried < inputs && node.carried <= outputs;
      case NodeKind::repeat:
        return blocks == 1;
      case NodeKind::leave:
        return blocks == 0 && around.loop != nullptr && inputs == around.loop->node.outputs.size();
      case NodeKind::next:
        return blocks == 0 && around.loop != nullptr && inputs == around.loop->node.inputs.size();
      case NodeKind::finish:
        return blocks == 0 && around.may_finish && inputs == 1 && graph_.body.results.size() <= 1;
      default:
        return blocks == 0 && is_well_formed_step(node);
    }
  }

  bool is_well_formed_step(const Node& node) const {
    const size_t inputs = node.inputs.size();
    const size_t outputs = node.outputs.size();
    switch (node.kind) {
      case NodeKind::arithmetic: {
        const Arithmetic* operation = find_arithmetic(node.name);
        return operation != nullptr && inputs == operation->arity && outputs == 1;
      }
      case NodeKind::builtin:
        return script::find_builtin(node.name) != nullptr && outputs <= 1;
      case NodeKind::invoke:
        return node.callee != nullptr && inputs == node.callee->graph.body.parameters.size() &&
               outputs <= 1;
      case NodeKind::method:
        return inputs > 0 && outputs <= 1;
      case NodeKind::callback:
        return node.callback != nullptr && outputs <= 1;
      case NodeKind::list:
        return outputs == 1;
      case NodeKind::tuple:
        return outputs == 1 && field_count(node.outputs[0]).value_or(inputs) == inputs;
      case NodeKind::dict:
        return inputs % 2 == 0 && outputs == 1;
      case NodeKind::object:
        return outputs == 1 && is_computed(node.outputs[0]) && class_of(graph_, node.outputs[0]);
      case NodeKind::unpack:
      case NodeKind::raise:
        return inputs == 1;
      case NodeKind::get:
      case NodeKind::cast:
      case NodeKind::test:
        return inputs == 1 && outputs == 1;
      case NodeKind::set:
        return inputs == 2 && outputs == 0;
      default:
        return node.kind == NodeKind::call;
    }
  }

  bool verify_control(const Node& node, Surroundings around) {
    const size_t inputs = node.inputs.size();
    const size_t outputs = node.outputs.size();
    switch (node.kind) {
      case NodeKind::branch: {
        const bool first_exits = verify(node.blocks[0], 0, outputs, around);
        return verify(node.blocks[1], 0, outputs, around) && first_exits;
      }
      case NodeKind::loop:
        verify(node.blocks[0], inputs, 1, {});
        verify(node.blocks[1], inputs, outputs, {});
        return false;
      case NodeKind::scan:
        verify(node.blocks[0], inputs, outputs, {});
        return false;
      case NodeKind::with: {
        const bool clean_up_exits = verify(node.blocks[1], 0, 0, {});
        return verify(node.blocks[0], 0, outputs, around) || clean_up_exits;
      }
      case NodeKind::repeat: {
        Loop loop{node};
        verify(node.blocks[0], inputs, inputs, {&loop, around.may_finish});
        return !loop.is_left;
      }
      case NodeKind::leave:
        around.loop->is_left = true;
        return true;
      default:
        return is_jump(node.kind) || node.kind == NodeKind::raise;
    }
  }

  const Graph& graph_;
  std::vector<State> states_;
  std::vector<VariableId> visible_;
  const Node* current_ = nullptr;
  size_t depth_ = 0;
};

}  // namespace

void verify(const Graph& graph) { Verifier(graph).verify(); }

}  // namespace keyrail::model
