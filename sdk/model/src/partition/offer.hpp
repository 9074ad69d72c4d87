// A graph as a backend's compiler may take it.
#pragma once

#include "execution/aliasing.hpp"

#include <optional>

namespace keyrail::model {

/// A copy of a graph, node for node, with its calls resolved. In it, a write that
/// nothing but its own result can show has become a call that makes a new one.
class Offer {
 public:
  Offer(Graph graph, Device device);
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;

  const Graph& graph() const { return graph_; }
  Device device() const { return device_; }
  /// How many inputs of nodes and results of blocks it is.
  uint32_t uses(VariableId id) const { return uses_[id]; }
  /// Whether it has one value for the life of the model.
  bool is_constant(VariableId id) const;
  /// Whether the node changes nothing, and nothing depends on where its outputs lie in memory.
  bool is_claimable(const Node& node) const;

 private:
  void count_uses(const Block& block);
  void drop_unseen_writes(Block& block);
  void find_state();

  Graph graph_;
  Device device_;
  std::vector<uint32_t> uses_;
  std::optional<Aliasing> aliasing_;
  /// The weights whose storage a run may write to.
  std::vector<bool> is_state_;
};

}  // namespace keyrail::model
