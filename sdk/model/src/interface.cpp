#include "interface.hpp"

#include "graph/printing.hpp"

namespace keyrail::model {

Interface::Interface(const Graph& graph, const Nesting& nesting,
                     std::span<const VariableId> variables) {
  add(graph, nesting, variables);
}

const kr_structure* Interface::add(const Graph& graph, const Nesting& nesting,
                                   std::span<const VariableId> variables) {
  Structure& structure = structures_.emplace_back();
  structure.raw.kind = nesting.kind;
  structure.raw.key = nesting.key.c_str();
  structure.raw.first_slot = slots_.size();
  if (nesting.kind == KR_STRUCTURE_LEAF) {
    add_slot(graph, nesting, graph.variables[variables[slots_.size()]]);
  }
  for (const Nesting& child : nesting.children) {
    structure.children.push_back(add(graph, child, variables));
  }
  structure.raw.slot_count = slots_.size() - structure.raw.first_slot;
  structure.raw.child_count = structure.children.size();
  structure.raw.children = structure.children.data();
  return &structure.raw;
}

void Interface::add_slot(const Graph& graph, const Nesting& leaf, const Variable& variable) {
  Slot& slot = slots_.emplace_back();
  slot.type = to_text(variable.type, graph);
  slot.raw.path = leaf.path.c_str();
  slot.raw.key = leaf.key.c_str();
  slot.raw.type = slot.type.c_str();
  slot.raw.kind = variable.type.kind;
  if (variable.type.dtype && variable.type.sizes) {
    for (const Expression& size : *variable.type.sizes) {
      slot.sizes.push_back(size.fixed().value_or(KR_DYNAMIC_SIZE));
    }
    slot.raw.dtype = static_cast<kr_dtype>(*variable.type.dtype);
    slot.raw.ndim = slot.sizes.size();
    slot.raw.sizes = slot.sizes.data();
  }
  if (variable.origin == Origin::constant) {
    slot.raw.flags = KR_SLOT_FIXED;
    slot.raw.fixed_value = variable.value.raw();
  }
  slot_pointers_.push_back(&slot.raw);
}

}  // namespace keyrail::model
