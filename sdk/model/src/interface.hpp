// The C structs that describe one side of a function: its inputs or its outputs.
#pragma once

#include "graph/function.hpp"

#include <deque>

namespace keyrail::model {

class Interface {
 public:
  /// Borrows from the graph and the nesting. `variables` has one for each leaf.
  Interface(const Graph& graph, const Nesting& nesting, std::span<const VariableId> variables);
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;

  /// To add what the graph does not say.
  kr_slot& slot(size_t index) { return slots_[index].raw; }

  const kr_slot* const* slots() const { return slot_pointers_.data(); }
  const kr_structure* structure() const { return &structures_.front().raw; }

 private:
  struct Slot {
    kr_slot raw = sized<kr_slot>();
    std::string type;
    std::vector<int64_t> sizes;
  };
  struct Structure {
    kr_structure raw = sized<kr_structure>();
    std::vector<const kr_structure*> children;
  };

  const kr_structure* add(const Graph& graph, const Nesting& nesting,
                          std::span<const VariableId> variables);
  void add_slot(const Graph& graph, const Nesting& leaf, const Variable& variable);

  // A deque's members stay where they are as it grows.
  std::deque<Slot> slots_;
  std::deque<Structure> structures_;
  std::vector<const kr_slot*> slot_pointers_;
};

}  // namespace keyrail::model
