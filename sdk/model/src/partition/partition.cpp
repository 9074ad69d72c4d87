#include "partition.hpp"

#include "compiled_part.hpp"
#include "graph_view.hpp"

#include <algorithm>
#include <set>

namespace keyrail::model {
namespace {

// The module that holds both.
std::string common_module(const std::string& left, const std::string& right) {
  const std::string dotted = left + ".";
  const std::string other = right + ".";
  const auto end = std::ranges::mismatch(dotted, other).in1;
  const size_t dot = std::string_view(dotted.begin(), end).rfind('.');
  return dotted.substr(0, dot == std::string::npos ? 0 : dot);
}

// A graph of some nodes of another, with only the variables that they touch.
Graph graph_of(const Graph& whole, std::vector<Node> nodes, std::span<const VariableId> inputs,
               std::span<const VariableId> outputs) {
  Graph part{.variables = {}, .symbols = whole.symbols, .body = {}};
  std::map<VariableId, VariableId> renumbered;
  const auto renumber = [&](VariableId& id) {
    const auto [entry, is_new] = renumbered.try_emplace(id);
    id = entry->second = is_new ? part.add(whole.variables[id]) : entry->second;
  };
  part.body = {{inputs.begin(), inputs.end()}, std::move(nodes), {outputs.begin(), outputs.end()}};
  for (VariableId& id : part.body.parameters) {
    renumber(id);
    part.variables[id].origin = Origin::computed;
    part.variables[id].value = {};
  }
  for (Node& node : part.body.nodes) {
    std::ranges::for_each(node.inputs, renumber, &Input::variable);
    std::ranges::for_each(node.outputs, renumber);
  }
  std::ranges::for_each(part.body.results, renumber);
  return part;
}

// Rewrites one block, whose twin in the offer is `offered`.
class Partitioner {
 public:
  Partitioner(Graph& graph, const Offer& offer, const kr_compiler& compiler, const Block& offered)
      : graph_(graph), offer_(offer), compiler_(compiler), offered_(offered) {}

  void rewrite(Block& block) {
    const std::vector<uint32_t> labels = claim();
    for (size_t i = 0; i < labels.size(); ++i) {
      Node& node = block.nodes[i];
      const Node& twin = offered_.nodes[i];
      for (size_t b = 0; b < node.blocks.size(); ++b) {
        Partitioner(graph_, offer_, compiler_, twin.blocks[b]).rewrite(node.blocks[b]);
      }
      // A node whose twin has another name writes, perhaps to what the open part reads.
      if (labels[i] != 0 ? labels[i] != label_ : node.name != twin.name || !may_go_first(twin)) {
        close_part();
      }
      if (labels[i] == 0) {
        done_.push_back(std::move(node));
        continue;
      }
      label_ = labels[i];
      defined_.insert(node.outputs.begin(), node.outputs.end());
      open_.push_back(std::move(node));
      open_twins_.push_back(&twin);
    }
    close_part();
    block.nodes = std::move(done_);
  }

 private:
  std::vector<uint32_t> claim() const {
    std::vector<const Node*> nodes(offered_.nodes.size());
    std::ranges::transform(offered_.nodes, nodes.begin(), [](const Node& node) { return &node; });
    std::vector<uint32_t> labels(nodes.size());
    const GraphView view(offer_, nodes, offered_.results);
    check(compiler_.claim(compiler_.state, view.raw(), labels.data()));
    for (size_t i = 0; i < nodes.size(); ++i) {
      labels[i] = offer_.is_claimable(*nodes[i]) ? labels[i] : 0;
    }
    return labels;
  }

  // Whether a node that was not claimed can run ahead of the open part, and so not split it.
  bool may_go_first(const Node& node) const {
    const bool is_random = node.op != nullptr && (node.op->flags & KR_OP_RANDOM) != 0;
    const auto comes_from_part = [&](const Input& input) {
      return defined_.contains(input.variable);
    };
    return (node.kind == NodeKind::arithmetic || offer_.is_claimable(node)) && !is_random &&
           !node.outputs.empty() && std::ranges::none_of(node.inputs, comes_from_part);
  }

  // What the open part defines and something outside it uses.
  std::vector<VariableId> open_outputs() const {
    std::map<VariableId, uint32_t> uses_inside;
    for (const Node& node : open_) {
      for (const Input& input : node.inputs) {
        ++uses_inside[input.variable];
      }
    }
    std::vector<VariableId> outputs;
    std::ranges::copy_if(defined_, std::back_inserter(outputs),
                         [&](VariableId id) { return offer_.uses(id) > uses_inside[id]; });
    return outputs;
  }

  void close_part() {
    if (!open_.empty() && !compile_part()) {
      std::ranges::move(open_, std::back_inserter(done_));
    }
    open_.clear();
    open_twins_.clear();
    defined_.clear();
  }

  // False if the backend declines.
  bool compile_part() {
    const std::vector<VariableId> outputs = open_outputs();
    const GraphView view(offer_, open_twins_, outputs);
    auto compiled = sized<kr_compiled>();
    const kr_status status = compiler_.compile(compiler_.state, view.raw(), &compiled);
    check(status);
    if (status != KR_OK) {
      return false;
    }

    Node call{.kind = NodeKind::callback, .name = "compiled::part", .site = open_.front().site};
    for (const Node& node : open_) {
      call.site.module_path = common_module(call.site.module_path, node.site.module_path);
    }
    call.inputs.reserve(view.inputs().size());
    for (const VariableId id : view.inputs()) {
      call.inputs.push_back({id});
    }
    call.callback = make_part(graph_of(graph_, std::move(open_), view.inputs(), outputs), compiled,
                              offer_.device());
    const VariableId tuple = graph_.add({.name = text("part_", graph_.variables.size())});
    graph_.variables[tuple].type.kind = KR_KIND_LIST;
    call.outputs = {tuple};
    Node unpack{.kind = NodeKind::unpack, .inputs = {{tuple}}, .outputs = outputs};
    unpack.site = call.site;
    done_.push_back(std::move(call));
    done_.push_back(std::move(unpack));
    return true;
  }

  Graph& graph_;
  const Offer& offer_;
  const kr_compiler& compiler_;
  const Block& offered_;
  std::vector<Node> done_;

  // The part that is being gathered.
  uint32_t label_ = 0;
  std::vector<Node> open_;
  std::vector<const Node*> open_twins_;
  std::set<VariableId> defined_;
};

void mark_used(const Block& block, std::vector<bool>& is_used) {
  for (const Node& node : block.nodes) {
    for (const Input& input : node.inputs) {
      is_used[input.variable] = true;
    }
    for (const Block& inner : node.blocks) {
      mark_used(inner, is_used);
    }
  }
  for (const VariableId id : block.results) {
    is_used[id] = true;
  }
}

void drop_unused_weights(Graph& graph) {
  std::vector<bool> is_used(graph.variables.size());
  mark_used(graph.body, is_used);
  for (VariableId id = 0; id < graph.variables.size(); ++id) {
    if (graph.variables[id].origin == Origin::weight && !is_used[id]) {
      graph.variables[id] = {};
    }
  }
}

const kr_compiler* compiler_of(Device device) {
  const kr_backend& backend = device.backend();
  const auto* compiler = static_cast<const kr_compiler*>(
      backend.extension != nullptr ? backend.extension(backend.state, KR_COMPILE_EXTENSION)
                                   : nullptr);
  if (compiler != nullptr && (!KR_HAS(kr_compiler, compiler, compile) ||
                              compiler->claim == nullptr || compiler->compile == nullptr)) {
    fail(ErrorKind::value, "the extension \"compile\" of ", device, " lacks `claim` or `compile`");
  }
  return compiler;
}

}  // namespace

void compile_parts(Graph& graph, Device device) {
  const kr_compiler* compiler = compiler_of(device);
  if (compiler == nullptr) {
    return;
  }
  const Offer offer(graph, device);
  try {
    Partitioner(graph, offer, *compiler, offer.graph().body).rewrite(graph.body);
  } catch (const Error& error) {
    throw Error(error.kind(), text(device, " could not compile the model: ", error.message()),
                error.plugin(), error.op());
  }
  drop_unused_weights(graph);
}

}  // namespace keyrail::model
