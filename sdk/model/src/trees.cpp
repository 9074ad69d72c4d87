#include "trees.hpp"

#include <map>

namespace keyrail::model {
namespace {

std::vector<std::string> keys_of(const kr_structure& structure) {
  std::vector<std::string> keys;
  keys.reserve(structure.child_count);
  for (const kr_structure* child : children_of(structure)) {
    keys.push_back(text("'", printable(child->key), "'"));
  }
  return keys;
}

// An export keeps its dicts' keys as text, whatever they were.
std::string key_text(const kr_tree& tree) {
  return tree.key.kind == KR_KIND_STRING ? std::string(unbox<std::string_view>(tree.key))
                                         : describe(tree.key);
}

class Flattener {
 public:
  explicit Flattener(std::span<kr_value> slots) : slots_(slots) {}

  void place(const kr_structure& structure, const kr_tree& given, const std::string& path) {
    if (given.kind == KR_STRUCTURE_LEAF && given.value.kind == KR_KIND_NONE) {
      return;
    }
    if (structure.kind == KR_STRUCTURE_DICT) {
      place_entries(structure, given, path);
    } else if (structure.kind != KR_STRUCTURE_LEAF) {
      place_items(structure, given, path);
    } else if (given.kind == KR_STRUCTURE_LEAF) {
      slots_[structure.first_slot] = given.value;
    } else {
      fail(ErrorKind::type, path, " must be a tensor or a plain value, got ", describe_tree(given));
    }
  }

 private:
  void place_items(const kr_structure& structure, const kr_tree& given, const std::string& path) {
    const bool is_sequence = given.kind == KR_STRUCTURE_TUPLE || given.kind == KR_STRUCTURE_LIST;
    if (!is_sequence || given.child_count != structure.child_count) {
      fail(ErrorKind::type, path, " must be a tuple or a list of ", structure.child_count,
           " items, got ", describe_tree(given));
    }
    for (size_t i = 0; i < given.child_count; ++i) {
      place(*structure.children[i], given.children[i], text(path, "[", i, "]"));
    }
  }

  void place_entries(const kr_structure& structure, const kr_tree& given, const std::string& path) {
    std::map<std::string, const kr_tree*, std::less<>> entries;
    for (const kr_tree& entry : children_of(given)) {
      entries[key_text(entry)] = &entry;
    }
    const auto is_given = [&](const kr_structure* child) { return entries.contains(child->key); };
    if (given.kind != KR_STRUCTURE_DICT || given.child_count != structure.child_count ||
        !std::ranges::all_of(children_of(structure), is_given)) {
      fail(ErrorKind::type, path, " must be a dict with the keys [", keys_of(structure), "]");
    }
    for (const kr_structure* child : children_of(structure)) {
      place(*child, *entries.find(child->key)->second,
            text(path, "['", printable(child->key), "']"));
    }
  }

  std::span<kr_value> slots_;
};

[[noreturn]] void refuse_arguments(const kr_method& method, const kr_tree& arguments) {
  std::vector<std::string> names;
  for (const kr_tree& argument : children_of(arguments)) {
    if (argument.key.kind != KR_KIND_NONE) {
      names.push_back(describe(argument.key));
    }
  }
  fail(ErrorKind::type, printable(method.name), "() takes the arguments [",
       keys_of(*method.parameters), "], but got ", arguments.child_count - names.size(),
       " by position and [", names, "] by name");
}

}  // namespace

std::optional<std::span<const kr_value>> flat_arguments(const kr_tree& arguments) {
  if (arguments.kind == KR_STRUCTURE_TUPLE) {
    return std::nullopt;
  }
  if (arguments.kind != KR_STRUCTURE_LEAF || arguments.value.kind != KR_KIND_LIST) {
    fail(ErrorKind::type, "`arguments` must be a tuple or a leaf that holds a KR_KIND_LIST, got ",
         describe_tree(arguments));
  }
  return std::span(arguments.value.as.items, arguments.value.size);
}

std::vector<const kr_tree*> match_parameters(const kr_method& method, const kr_tree& arguments) {
  const auto parameters = children_of(*method.parameters);
  std::vector<const kr_tree*> matched(parameters.size());
  size_t positional = 0;
  for (const kr_tree& argument : children_of(arguments)) {
    const auto has_name = [&](const kr_structure* parameter) {
      return unbox<std::string_view>(argument.key) == parameter->key;
    };
    const size_t index = argument.key.kind == KR_KIND_NONE
                             ? positional++
                             : std::ranges::find_if(parameters, has_name) - parameters.begin();
    if (index >= matched.size() || matched[index] != nullptr) {
      refuse_arguments(method, arguments);
    }
    matched[index] = &argument;
  }
  return matched;
}

std::vector<kr_value> flatten_arguments(const kr_method& method, const kr_tree& arguments) {
  const std::vector<const kr_tree*> matched = match_parameters(method, arguments);
  std::vector<kr_value> slots(method.input_count);
  for (size_t i = 0; i < matched.size(); ++i) {
    const kr_structure& parameter = *method.parameters->children[i];
    if (matched[i] != nullptr) {
      Flattener(slots).place(parameter, *matched[i], printable(parameter.key));
    }
  }
  return slots;
}

ValueTree nest(const kr_structure& structure, std::span<Value> slots) {
  if (structure.kind == KR_STRUCTURE_LEAF) {
    return std::move(slots[structure.first_slot]);
  }
  std::vector<ValueTree> children;
  children.reserve(structure.child_count);
  for (const kr_structure* child : children_of(structure)) {
    const bool has_key = *child->key != '\0' || structure.kind == KR_STRUCTURE_DICT;
    children.push_back(nest(*child, slots).named(has_key ? Value(child->key) : Value()));
  }
  return {structure.kind, std::move(children)};
}

std::string describe_tree(const kr_tree& tree) {
  const std::string items =
      text(" of ", tree.child_count, tree.child_count == 1 ? " item" : " items");
  switch (tree.kind) {
    case KR_STRUCTURE_LEAF:
      return describe(tree.value);
    case KR_STRUCTURE_TUPLE:
      return "a tuple" + items;
    case KR_STRUCTURE_LIST:
      return "a list" + items;
    case KR_STRUCTURE_DICT:
      return "a dict" + items;
    case KR_STRUCTURE_OBJECT:
      return "an object";
    default:
      return text("a tree of the unknown kind ", tree.kind);
  }
}

}  // namespace keyrail::model
