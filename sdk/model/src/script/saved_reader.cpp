#include "builtins/table.hpp"
#include "files/mapped_file.hpp"
#include "files/safetensors.hpp"
#include "graph/printing.hpp"
#include "graph/verify.hpp"
#include "pt2/json.hpp"
#include "pt2/limits.hpp"
#include "saved.hpp"
#include "state.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace keyrail::script {
namespace {

using model::damaged;
using model::JsonView;
using model::Limit;
using Views = std::vector<JsonView>;

constexpr Limit type_depth_limit{2 * max_nesting, "levels of nesting in its types"};
constexpr Limit block_depth_limit{model::max_block_depth, "levels of nesting in its blocks"};
constexpr Limit expansion_limit{10'000'000, "items in its attributes, counting each mention"};
// A string counts as one item more for each run of this many bytes.
constexpr size_t bytes_per_item = 64;

/// A field that is left out is empty.
Views items_of(const JsonView& object, std::string_view key) {
  const std::optional<JsonView> found = object.find(key);
  return found ? found->items() : Views();
}

std::string string_of(const JsonView& object, std::string_view key) {
  const std::optional<JsonView> found = object.find(key);
  return found ? found->string() : "";
}

uint32_t index_in(size_t count, const JsonView& index) {
  if (index.integer() < 0 || static_cast<uint64_t>(index.integer()) >= count) {
    damaged("'", index.key(), "' holds ", index.integer(), ", which refers to nothing");
  }
  return index.integer();
}

template <class Items>
auto& pick(Items& items, const JsonView& index) {
  return items[index_in(items.size(), index)];
}

template <class Read>
auto read_all(const Views& views, Read read) {
  std::vector<std::decay_t<std::invoke_result_t<Read, const JsonView&>>> items;
  items.reserve(views.size());
  for (const JsonView& view : views) {
    items.push_back(std::invoke(read, view));
  }
  return items;
}

JsonView only_item(const JsonView& array) {
  if (array.items().size() != 1) {
    damaged("expected one item in '", array.key(), "'");
  }
  return array.items()[0];
}

[[noreturn]] void too_new(std::string_view what, std::string_view name) {
  fail(ErrorKind::unsupported, "the program uses the ", what, " '", printable(name),
       "', which this version of Keyrail does not know");
}

template <class Enum>
Enum named(std::span<const std::string_view> names, const JsonView& name, std::string_view what) {
  const auto found = std::ranges::find(names, name.string());
  if (found == names.end()) {
    too_new(what, name.string());
  }
  return static_cast<Enum>(found - names.begin());
}

template <class Number, class... Base>
Number parsed(std::string_view digits, Base... base) {
  Number number{};
  const char* end = digits.data() + digits.size();
  const std::from_chars_result result = std::from_chars(digits.data(), end, number, base...);
  if (result.ec != std::errc() || result.ptr != end) {
    damaged("'", digits.substr(0, 40), "' is not a number");
  }
  return number;
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(parsed<uint8_t>(digits.substr(i, 2), 16));
  }
  return bytes;
}

class Reader {
 public:
  explicit Reader(const FileTensors& tensors) : tensors_(tensors) {}

  Bundle read(const JsonView& program) {
    Bundle bundle{std::make_shared<Program>()};
    files_ = read_all(items_of(program, "files"), &JsonView::string);
    for (const JsonView& type : items_of(program, "types")) {
      add_type(type);
    }
    for (const JsonView& item : items_of(program, "shared")) {
      add_shared(item);
    }
    const std::optional<JsonView> root = program.find("root");
    bundle.root = root ? value(*root) : Datum();
    name_modules(bundle.root);

    const Views procedures = program["procedures"].items();
    procedures_ = read_all(procedures, [&](const JsonView&) { return &bundle.program->add(); });
    for (size_t i = 0; i < procedures.size(); ++i) {
      read_procedure(procedures[i], *procedures_[i]);
    }
    for (const Procedure* procedure : procedures_) {
      model::verify(procedure->graph);
    }
    for (const JsonView& method : items_of(program, "methods")) {
      bundle.program->add_method(definition(method["class"]), method["name"].string(),
                                 *pick(procedures_, method["procedure"]));
    }
    bundle.entries = read_all(program["entries"].items(), [&](const JsonView& entry) {
      const Procedure* procedure = pick(procedures_, entry["procedure"]);
      if (!bundle.root.is_none() && procedure->parameters.empty()) {
        damaged("the method '", entry["name"].string(), "' does not take its object");
      }
      return Bundle::Entry{entry["name"].string(), procedure};
    });
    for (const JsonView& file : items_of(program, "extra_files")) {
      bundle.extra_files[value(file["name"]).string()] = value(file["content"]).string();
    }
    return bundle;
  }

 private:
  // ---- Types and values ----

  const Type& type(const JsonView& index) const { return pick(types_, index); }

  const ClassPtr& definition(const JsonView& index) const {
    if (!type(index).definition()) {
      damaged("the type ", type(index), " is no class");
    }
    return type(index).definition();
  }

  void add_type(const JsonView& json) {
    size_t depth = 1;
    const auto part = [&](const JsonView& index) {
      depth = std::max(depth, pick(type_depths_, index) + 1);
      return type(index);
    };
    if (const std::optional<TypeKind> kind = find_type_kind(json["kind"].string())) {
      types_.push_back(Type::with_parts(*kind, read_all(items_of(json, "parts"), part)));
    } else {
      auto made = std::make_shared<Class>();
      made->kind = named<Class::Kind>(class_kind_names, json["kind"], "kind of type");
      made->name = json["name"].string();
      made->fields = read_all(items_of(json, "fields"), [&](const JsonView& field) {
        return Field{field["name"].string(), part(field["type"]),
                     named<Field::Role>(role_names, field["role"], "role")};
      });
      made->members = read_all(items_of(json, "members"), [&](const JsonView& member) {
        return Class::Member{member["name"].string(), to_value(constant(member["value"]))};
      });
      types_.push_back(Type::of(std::move(made)));
    }
    type_depth_limit.check(depth);
    type_depths_.push_back(depth);
  }

  Datum value(const JsonView& json) {
    Datum datum = uncounted_value(json);
    const bool is_string = datum.is(Kind::string);
    expansion_limit.check(expansion_ +=
                          1 + (is_string ? datum.string().size() / bytes_per_item : 0));
    return datum;
  }

  Datum uncounted_value(const JsonView& json) {
    if (json.is_null() || json.is_boolean()) {
      return json.is_null() ? Datum() : Datum(json.boolean());
    }
    if (json.is_integer() || json.is_string()) {
      return json.is_integer() ? Datum(json.integer()) : Datum(json.string());
    }
    const JsonView tagged = json.choice();
    if (tagged.key() == "float") {
      return parsed<double>(tagged.string());
    }
    if (tagged.key() == "bytes") {
      return from_hex(tagged.string());
    }
    if (tagged.key() == "device") {
      return device_named(tagged.string(), Device());
    }
    if (tagged.key() != "shared") {
      too_new("kind of value", tagged.key());
    }
    expansion_ += pick(expansions_, tagged);
    return pick(shared_, tagged);
  }

  Datum constant(const JsonView& json) {
    if (json.is_array()) {
      return Datum::new_list(read_all(json.items(), [&](auto& item) { return constant(item); }));
    }
    Datum datum = value(json);
    if (!datum.is_abi_value() && !datum.is(Kind::string)) {
      damaged("a constant cannot be a shared ", datum.kind_name());
    }
    return datum;
  }

  void add_shared(const JsonView& json) {
    const size_t before = expansion_;
    shared_.push_back(shared(json));
    // Nothing hashes or compares what is within an object.
    expansions_.push_back(shared_.back().is(Kind::object) ? 0 : expansion_ - before);
  }

  Datum shared(const JsonView& json) {
    const auto values = [&](const JsonView& array) {
      return read_all(array.items(), [&](const JsonView& item) { return value(item); });
    };
    if (json.find("tensor")) {
      return tensor(json);
    }
    if (const std::optional<JsonView> list = json.find("list")) {
      return Datum::new_list(values(*list));
    }
    if (const std::optional<JsonView> entries = json.find("dict")) {
      Datum dict = Datum::new_dict();
      for (const Data& pair : read_all(entries->items(), values)) {
        if (pair.size() != 2) {
          damaged("an entry of a dict has ", pair.size(), " items");
        }
        dict.dict().set(pair[0], pair[1]);
      }
      return dict;
    }
    const bool is_tuple = json.find("tuple").has_value();
    Data items = values(json[is_tuple ? "tuple" : "object"]);
    const ClassPtr owner = is_tuple && !json.find("class") ? nullptr : definition(json["class"]);
    if (owner && owner->fields.size() != items.size()) {
      damaged(owner->name, " has ", owner->fields.size(), " fields, not ", items.size());
    }
    return is_tuple ? Datum::new_tuple(std::move(items), owner)
                    : Datum::new_object(owner, std::move(items));
  }

  Tensor tensor(const JsonView& json) const {
    const auto entry = tensors_.find(json["tensor"].string());
    if (entry == tensors_.end()) {
      damaged("the file lacks the tensor '", json["tensor"].string(), "'");
    }
    if (!json.find("sizes")) {
      return entry->second;
    }
    return entry->second.restrided(read_all(json["sizes"].items(), &JsonView::integer),
                                   read_all(json["strides"].items(), &JsonView::integer),
                                   json["offset"].integer());
  }

  // ---- Code ----

  void read_procedure(const JsonView& json, Procedure& procedure) {
    procedure.name = json["name"].string();
    procedure.result = type(json["result"]);
    procedure.parameters = read_all(json["parameters"].items(), [&](const JsonView& given) {
      const std::optional<JsonView> preset = given.find("default");
      const std::optional<JsonView> keyword_only = given.find("keyword_only");
      return Parameter{given["name"].string(), type(given["type"]),
                       preset ? std::optional(value(only_item(*preset))) : std::nullopt,
                       keyword_only && keyword_only->boolean()};
    });
    procedure.graph.variables =
        read_all(json["variables"].items(), [&](const JsonView& one) { return variable(one); });
    blocks_ = json["blocks"].items();
    next_block_ = 0;
    procedure.graph.body = block(0, 1);
    if (procedure.graph.body.parameters.size() != procedure.parameters.size() ||
        procedure.graph.body.results.size() > 1) {
      damaged("the body of ", procedure.name, " does not fit its signature");
    }
  }

  model::Variable variable(const JsonView& json) {
    model::Variable variable{string_of(json, "name"), model::Type::of(type(json["type"]))};
    if (const std::optional<JsonView> given = json.find("constant")) {
      variable.value = to_value(constant(only_item(*given)));
      variable.origin =
          variable.value.is_tensor() ? model::Origin::weight : model::Origin::constant;
    }
    return variable;
  }

  static std::vector<model::VariableId> ids(const JsonView& json, std::string_view key) {
    return read_all(items_of(json, key),
                    [](const JsonView& id) { return index_in(UINT32_MAX, id); });
  }

  // Blocks are listed in the order in which they are met, so none can be used twice.
  model::Block block(int64_t index, size_t depth) {
    block_depth_limit.check(depth);
    if (index != next_block_++ || index >= std::ssize(blocks_)) {
      damaged("the block ", index, " is missing or out of order");
    }
    const JsonView& json = blocks_[index];
    return {
        ids(json, "parameters"),
        read_all(items_of(json, "nodes"), [&](const JsonView& one) { return node(one, depth); }),
        ids(json, "results")};
  }

  model::Node node(const JsonView& json, size_t depth) {
    const std::optional<model::NodeKind> kind = model::find_node_kind(json["kind"].string());
    if (!kind) {
      too_new("kind of node", json["kind"].string());
    }
    model::Node node{
        .kind = *kind, .name = string_of(json, "name"), .outputs = ids(json, "outputs")};
    if (node.kind == model::NodeKind::builtin && find_builtin(node.name) == nullptr) {
      too_new("built-in", node.name);
    }
    const Views keywords = items_of(json, "keywords");
    for (const model::VariableId id : ids(json, "inputs")) {
      const size_t i = node.inputs.size();
      node.inputs.push_back({id, i < keywords.size() ? keywords[i].string() : ""});
    }
    node.blocks = read_all(items_of(json, "blocks"), [&](const JsonView& index) {
      return block(index.integer(), depth + 1);
    });
    node.obstacle = string_of(json, "unsupported");
    node.index = json.find("index") ? index_in(UINT32_MAX, json["index"]) : 0;
    node.callee =
        node.kind == model::NodeKind::invoke ? pick(procedures_, json["callee"]) : nullptr;
    node.tested = node.kind == model::NodeKind::test ? type(json["tested"]) : Type();
    if (const Views site = items_of(json, "site"); site.size() == 2) {
      node.site = {.file = pick(files_, site[0]), .line = index_in(UINT32_MAX, site[1])};
      model::site_limit.check(site_bytes_ += node.site.file.size());
    }
    return node;
  }

  const FileTensors& tensors_;
  std::vector<std::string> files_;
  size_t site_bytes_ = 0;
  std::vector<Type> types_;
  std::vector<size_t> type_depths_;
  Data shared_;
  /// How many values each of those stands for, and all so far.
  std::vector<size_t> expansions_;
  size_t expansion_ = 0;
  std::vector<Procedure*> procedures_;
  /// Those of the procedure that is being read.
  Views blocks_;
  int64_t next_block_ = 0;
};

}  // namespace

bool holds_bundle(const files::Bytes& file) {
  uint64_t length = 0;
  if (file.size() <= sizeof(length) || file.text()[sizeof(length)] != '{') {
    return false;
  }
  std::memcpy(&length, file.data(), sizeof(length));
  const std::string_view header = file.text().substr(sizeof(length), length);
  return length <= files::max_safetensors_header &&
         header.find(text("\"", format_key, "\"")) != std::string_view::npos;
}

bool holds_bundle(const std::string& path) { return holds_bundle(files::map_file(path)); }

Bundle read_bundle(std::string_view program, const FileTensors& tensors) {
  const model::JsonDocument document(program, "the program");
  return Reader(tensors).read(document.root());
}

Bundle load_bundle(const files::Bytes& file) {
  const TensorFile content = files::read_safetensors(file);
  const auto version = content.metadata.find(format_key);
  const auto program = content.metadata.find(program_key);
  if (version != content.metadata.end() && version->second != format_version) {
    fail(ErrorKind::unsupported, "the program is in format version ", printable(version->second),
         ", and this version of Keyrail reads only ", format_version);
  }
  if (version == content.metadata.end() || program == content.metadata.end()) {
    fail(ErrorKind::format, "the file holds tensors but no program");
  }
  return read_bundle(program->second, content.tensors);
}

Bundle load_bundle(const std::string& path) { return load_bundle(files::map_file(path)); }

}  // namespace keyrail::script
