#include "pytrees.hpp"

#include "limits.hpp"

namespace keyrail::model {
namespace {

struct Key {
  std::string name;
  /// What follows the parent's path: "['b']", "[0]" or ".field".
  std::string step;
};

// Empty unless `list` has a string or an int for each of `count` children.
std::vector<Key> read_keys(JsonView list, size_t count, bool are_fields) {
  std::vector<Key> keys;
  for (const JsonView item : list.is_array() ? list.items() : std::vector<JsonView>()) {
    if (item.is_integer()) {
      keys.push_back({text(item.integer()), text("[", item.integer(), "]")});
    } else if (item.is_string()) {
      const std::string& name = item.string();
      keys.push_back({name, are_fields ? text(".", name) : text("['", name, "']")});
    }
  }
  return keys.size() == count ? keys : std::vector<Key>();
}

class TreeReader {
 public:
  explicit TreeReader(JsonView module) : named_tuples_(module.find("treespec_namedtuple_fields")) {}

  Nesting read(JsonView spec, std::string key, std::string path) {
    path_limit.check(path.size());
    nesting_limit.check(++count_);
    Nesting nesting{.key = std::move(key), .path = std::move(path)};
    const std::optional<JsonView> type = spec.find("type");
    if (!type) {
      return nesting;
    }
    const std::vector<JsonView> children = spec["children_spec"].items();
    const std::vector<Key> keys = keys_of(spec, children.size());
    if (type->string() == "builtins.dict" ||
        (!keys.empty() && type->string() != "collections.namedtuple")) {
      nesting.kind = KR_STRUCTURE_DICT;
    } else {
      nesting.kind = type->string() == "builtins.list" ? KR_STRUCTURE_LIST : KR_STRUCTURE_TUPLE;
    }
    for (size_t i = 0; i < children.size(); ++i) {
      const Key own = keys.empty() ? Key{"", text("[", i, "]")} : keys[i];
      nesting.children.push_back(read(children[i], own.name, nesting.path + own.step));
    }
    return nesting;
  }

  // Each registered class writes a context of its own. One that names no keys is read as a tuple.
  std::vector<Key> keys_of(JsonView spec, size_t count) const {
    const std::string& type = spec["type"].string();
    const std::optional<JsonView> context = spec.find("context");
    if (!context) {
      return {};
    }
    if (type == "collections.defaultdict") {
      return read_keys((*context)["dict_context"], count, false);
    }
    if (!context->is_string()) {
      return read_keys(*context, count, false);
    }
    if (type == "collections.namedtuple") {
      const auto fields = named_tuples_ ? named_tuples_->find(context->string()) : std::nullopt;
      if (!fields) {
        return {};
      }
      // Every tuple of the class reads this list, so it must cost no more than their children do.
      std::vector<Key> keys = read_keys((*fields)["field_names"], count, true);
      if (keys.size() != (*fields)["field_names"].items().size()) {
        damaged("the named tuple ", context->string(), " does not have ", count, " fields");
      }
      return keys;
    }
    if (!context->string().starts_with('[')) {
      return {};
    }
    const JsonDocument document(context->string(), "context");
    const std::vector<JsonView> items = document.root().items();
    // A dataclass lists the fields that it has, and then those that are None.
    const bool is_dataclass = items.size() == 2 && items[0].is_array();
    return read_keys(is_dataclass ? items[0] : document.root(), count, is_dataclass);
  }

 private:
  std::optional<JsonView> named_tuples_;
  size_t count_ = 0;
};

// The text reads [version, spec].
JsonView root_spec(const JsonDocument& document) {
  const std::vector<JsonView> parts = document.root().items();
  if (parts.size() != 2 || parts[0].integer() != 1) {
    damaged("'", document.root().key(), "' is not of version 1");
  }
  return parts[1];
}

// The spec is that of the tuple (args, kwargs).
Nesting read_parameters(TreeReader& reader, JsonView spec, std::optional<JsonView> listed_names) {
  const std::vector<JsonView> parts = spec["children_spec"].items();
  if (parts.size() != 2) {
    damaged("'in_spec' does not hold positional and keyword arguments");
  }
  const std::vector<JsonView> names =
      listed_names ? listed_names->items() : std::vector<JsonView>();
  Nesting parameters{.kind = KR_STRUCTURE_TUPLE};
  for (const JsonView child : parts[0]["children_spec"].items()) {
    const size_t index = parameters.children.size();
    const std::string name = index < names.size() ? names[index].string() : text("args_", index);
    parameters.children.push_back(reader.read(child, name, name));
  }
  const std::vector<JsonView> keyword_specs = parts[1]["children_spec"].items();
  const std::vector<Key> keywords = reader.keys_of(parts[1], keyword_specs.size());
  if (keywords.size() != keyword_specs.size()) {
    damaged("'in_spec' does not name its keyword arguments");
  }
  for (size_t i = 0; i < keywords.size(); ++i) {
    parameters.children.push_back(
        reader.read(keyword_specs[i], keywords[i].name, keywords[i].name));
  }
  return parameters;
}

}  // namespace

void read_nesting(JsonView module, Function& function) {
  const std::vector<JsonView> modules = module["module_call_graph"].items();
  if (modules.empty()) {
    damaged("'module_call_graph' is empty");
  }
  const JsonView signature = modules[0]["signature"];
  TreeReader reader(module);
  const JsonDocument inputs(signature["in_spec"].string(), "in_spec");
  const JsonDocument outputs(signature["out_spec"].string(), "out_spec");
  function.parameters =
      read_parameters(reader, root_spec(inputs), signature.find("forward_arg_names"));
  function.result = reader.read(root_spec(outputs), "", "output");
}

}  // namespace keyrail::model
