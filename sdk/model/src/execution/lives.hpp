// Which variables need a register, and where each is used for the last time.
#pragma once

#include "graph/graph.hpp"

#include <unordered_map>

namespace keyrail::model {

/// A node or, for its results, a block. A variable dies in the block that defines it, so a use in a
/// nested block counts as one by the node around it.
using Place = const void*;

class Lives {
 public:
  /// For a graph that is verified.
  explicit Lives(const Graph& graph);

  /// The variable whose value it has: a cast's input, or what was put into the tuple it came from.
  VariableId original(VariableId id) const { return lives_[id].original; }
  /// The node of a list or a tuple that only operators read. It is never built: each call gathers
  /// the items for itself. NULL for any other variable.
  const Node* gathered(VariableId id) const;
  /// Whether its outputs are all of those two sorts, so that it has nothing to do.
  bool is_idle(const Node& node) const;

  /// Whether its only use at this place is its last one.
  bool ends_at(VariableId id, Place place) const;
  std::span<const VariableId> dying_at(Place place) const;

 private:
  struct Life {
    VariableId original;
    const Node* maker = nullptr;
    bool is_built = false;
    size_t depth = 0;
    Place last = nullptr;
    size_t uses_at_last = 0;
  };

  void find_originals(const Node& node);
  bool forward(std::span<const Input> inputs, const Node& node);
  void find_ends(const Block& block);
  void use(VariableId id);

  const Graph& graph_;
  std::vector<Life> lives_;
  /// The current place in each block that is open.
  std::vector<Place> places_;
  std::unordered_map<Place, std::vector<VariableId>> dying_;
};

/// Such a constant is copied wherever it is used, since a script may change it.
inline bool is_constant_list(const Variable& variable) {
  return variable.origin != Origin::computed && variable.value.kind() >= KR_KIND_INT_LIST;
}

}  // namespace keyrail::model
