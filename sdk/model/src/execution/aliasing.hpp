// Which variables may share memory, which are written, and where strides therefore matter.
//
// Note [Strides]
// A graph assumes the strides that its author saw, but a backend may choose others and a caller may
// pass others. Mostly that changes nothing, so long as `view` may copy. It matters in two cases: an
// operator such as `as_strided` reads the layout itself, or something is written after an operator
// such as `view` or `contiguous` has chosen, by the layout, whether to share memory. Then each new
// tensor that may be involved is first brought into its recorded order of dimensions.
#pragma once

#include "graph/graph.hpp"

namespace keyrail::model {

/// For a resolved call: whether it may write to that input.
bool may_write(const Node& call, const Input& input, const Graph& graph);
/// For a resolved call: whether that result may share memory with that input.
bool may_share(const Node& call, const Input& input, size_t result);
/// Whether that operator's results depend on the strides or the offset of its first argument.
bool is_layout_reader(std::string_view op);

class Aliasing {
 public:
  /// For a graph whose calls are resolved. It adds an obstacle to a node that reads a layout which
  /// cannot be restored.
  explicit Aliasing(Graph& graph);

  /// Whether a run may write to its memory.
  bool is_written(VariableId id) const { return group(id).last_write > 0; }
  /// Whether an operator reads its strides or its offset.
  bool reads_layout(VariableId id) const { return group(id).layout_is_read; }
  /// Whether it must have its recorded strides. See Note [Strides].
  bool needs_layout(VariableId id) const;
  /// Whether it also starts a storage, so that this is the place to restore them.
  bool must_restore(VariableId id) const { return is_new_[id] && needs_layout(id); }

 private:
  /// Times count the nodes, from 1.
  struct Group {
    VariableId parent;
    size_t last_write = 0;
    size_t first_choice = SIZE_MAX;
    bool layout_is_read = false;
    bool layout_is_unknown = false;
  };

  VariableId root(VariableId id) const;
  Group& group(VariableId id) const { return groups_[root(id)]; }
  void join(VariableId a, VariableId b);
  /// Joins a list with its items. Until something shares or writes to a list, they stay apart.
  void join_items(VariableId id);
  void mark_new(VariableId id);
  void visit(Block& block, bool repeats);
  void visit_call(Node& node, bool repeats);
  void visit_control(const Node& node);

  const Graph& graph_;
  /// A forest, whose paths `root` shortens.
  mutable std::vector<Group> groups_;
  std::vector<bool> is_new_;
  /// For each list whose items are still apart, the node that made it.
  std::vector<const Node*> lists_;
  std::vector<Node*> layout_readers_;
  size_t time_ = 0;
};

}  // namespace keyrail::model
