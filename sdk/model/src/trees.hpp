// Between trees and the slots of a method. See Note [Slots] and Note [Trees].
#pragma once

#include <keyrail/value_tree.hpp>

namespace keyrail::model {

/// The deepest that an argument or a result may nest.
inline constexpr size_t max_tree_depth = 200;

inline bool is_list_kind(kr_kind kind) { return kind >= KR_KIND_INT_LIST && kind <= KR_KIND_LIST; }
/// Borrows from the value.
inline kr_tree leaf_of(const kr_value& value) { return {KR_STRUCTURE_LEAF, 0, nullptr, {}, value}; }

inline std::span<const kr_tree> children_of(const kr_tree& tree) {
  return {tree.children, tree.kind == KR_STRUCTURE_LEAF ? 0 : tree.child_count};
}
inline std::span<const kr_structure* const> children_of(const kr_structure& structure) {
  return {structure.children, structure.child_count};
}

/// The flat inputs, if kr_method_call was given its arguments in that form.
std::optional<std::span<const kr_value>> flat_arguments(const kr_tree& arguments);

/// For each of the method's parameters, the child of `arguments` that is meant for it, or NULL.
std::vector<const kr_tree*> match_parameters(const kr_method& method, const kr_tree& arguments);

/// A value for each input, borrowed from `arguments`. What is None or left out fills its slots with
/// None, which an export takes for the inputs that it fixed.
std::vector<kr_value> flatten_arguments(const kr_method& method, const kr_tree& arguments);

/// Takes the values in the slots of `structure`.
ValueTree nest(const kr_structure& structure, std::span<Value> slots);

/// "a dict", "a tuple of 3 items", "float32[2]".
std::string describe_tree(const kr_tree& tree);

}  // namespace keyrail::model
