// The C structs that show a stretch of a graph to a backend's compiler.
#pragma once

#include "offer.hpp"

#include <keyrail/compile.h>

#include <deque>
#include <map>

namespace keyrail::model {

class GraphView {
 public:
  /// Borrows from the offer, whose nodes these are.
  GraphView(const Offer& offer, std::span<const Node* const> nodes,
            std::span<const VariableId> outputs);
  GraphView(const GraphView&) = delete;
  GraphView& operator=(const GraphView&) = delete;

  const kr_graph* raw() const { return &raw_; }
  /// What the nodes use and do not define, but for constants.
  const std::vector<VariableId>& inputs() const { return inputs_; }

 private:
  using ValueList = std::vector<const kr_graph_value*>;

  kr_graph_value& new_value();
  const kr_graph_value* define(VariableId id);
  const kr_graph_value* use(VariableId id);
  const kr_graph_value* default_of(const kr_argument& argument);
  const kr_graph_node* show(const Node& node);

  const Offer& offer_;
  kr_graph raw_ = sized<kr_graph>();
  std::vector<VariableId> inputs_;
  std::map<VariableId, const kr_graph_value*> shown_;
  std::vector<const kr_graph_node*> node_list_;
  ValueList input_list_;
  ValueList output_list_;
  // A deque's members stay where they are as it grows.
  std::deque<kr_graph_value> values_;
  std::deque<kr_graph_node> nodes_;
  std::deque<kr_site> sites_;
  std::deque<ValueList> lists_;
  std::deque<std::vector<int64_t>> sizes_;
};

}  // namespace keyrail::model
