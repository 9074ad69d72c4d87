#include "source_host.hpp"

#include <keyrail/operator.hpp>

#include <algorithm>

namespace keyrail::script {
namespace {

HostHandle handle_of(const Tree& tree) { return reinterpret_cast<HostHandle>(&tree); }
const Tree& tree_of(HostHandle handle) { return *reinterpret_cast<const Tree*>(handle); }

bool has_decorator(const Tree& function, std::string_view name) {
  return std::ranges::any_of(function.from(3),
                             [&](const Tree& decorator) { return dotted_name(decorator) == name; });
}

std::string base_of(const Tree& definition) {
  return definition[0].size() > 0 ? dotted_name(definition[0][0]) : "";
}

HostObject function_object(const Tree& tree) {
  return {.kind = HostKind::function,
          .name = std::string(tree.text),
          .handle = handle_of(tree),
          .key = std::string(tree.text)};
}

// The two statements just before `function`, which is at any depth in `tree`.
std::vector<HostObject> functions_before(const Tree& function, const Tree& tree) {
  for (size_t i = 0; i < tree.size(); ++i) {
    if (&tree[i] == &function && i >= 2 && tree[i - 2].is(Syntax::function) &&
        tree[i - 1].is(Syntax::function)) {
      return {function_object(tree[i - 2]), function_object(tree[i - 1])};
    }
    if (std::vector<HostObject> found = functions_before(function, tree[i]); !found.empty()) {
      return found;
    }
  }
  return {};
}

HostObject expression_object(const Tree& tree, std::string_view key = {}) {
  return {.kind = HostKind::expression, .key = std::string(key), .tree = &tree};
}

HostTypeKind kind_for(const std::string& base) {
  static const std::map<std::string, HostTypeKind> kinds = {
      {"", HostTypeKind::plain},
      {"Module", HostTypeKind::module},
      {"ModuleList", HostTypeKind::module_list},
      {"Sequential", HostTypeKind::module_list},
      {"ModuleDict", HostTypeKind::module_dict},
      {"ParameterList", HostTypeKind::parameter_list},
      {"ParameterDict", HostTypeKind::parameter_dict},
      {"NamedTuple", HostTypeKind::named_tuple},
      {"Enum", HostTypeKind::enumeration},
      {"Interface", HostTypeKind::interface},
      {"ModuleInterface", HostTypeKind::module_interface}};
  if (!kinds.contains(base)) {
    fail(ErrorKind::type, "no class here can be derived from ", base);
  }
  return kinds.at(base);
}

void add_attribute(HostType& type, const Tree& line) {
  const std::string name(line[0].text);
  const std::string role = dotted_name(line[1]);
  if (role == "Parameter" || role == "Buffer") {
    (role == "Buffer" ? type.buffers : type.parameters).push_back(name);
    type.attributes.push_back({.kind = HostKind::builtin, .name = "torch.Tensor", .key = name});
    return;
  }
  type.attributes.push_back(expression_object(line[1], name));
  if (line[2]) {
    type.constants.push_back(expression_object(line[2], name));
  }
}

Datum instantiate_at(size_t depth, const Type& type, SourceHost& host, Compiler& compiler) {
  const ClassPtr& definition = type.definition();
  const std::optional<HostObject> owner =
      definition ? host.global(0, definition->name.substr(definition->name.find('.') + 1))
                 : std::nullopt;
  if (!type.is(TypeKind::object) || !owner || owner->kind != HostKind::type || depth > 4) {
    fail(ErrorKind::type, "cannot make a value of the type ", type);
  }
  const std::vector<HostObject> values = host.type(owner->handle).constants;
  Data slots;
  for (const Field& field : definition->fields) {
    const auto given = std::ranges::find(values, field.name, &HostObject::key);
    if (field.role != Field::Role::attribute) {
      slots.emplace_back(Operator("aten::scalar_tensor").call(slots.size() + 1));
    } else if (given == values.end()) {
      slots.push_back(instantiate_at(depth + 1, field.type, host, compiler));
    } else if (field.type.is(TypeKind::interface)) {
      slots.push_back(instantiate_at(depth + 1, compiler.type(*given), host, compiler));
    } else {
      slots.push_back(compiler.constant(*given));
    }
  }
  return Datum::new_object(definition, std::move(slots));
}

}  // namespace

SourceHost::SourceHost(const std::string& source) : source_(parse_statements("test.py", source)) {}

std::optional<HostObject> SourceHost::find_in(const Tree& block, std::string_view name) const {
  std::optional<HostObject> found;
  for (const Tree& line : block.children) {
    if (line.is(Syntax::assign) && line[1].text == name) {
      found = expression_object(line[0]);
    } else if (line.is(Syntax::class_definition) && line.text == name) {
      const bool is_exception = base_of(line) == "Exception";
      found = {is_exception ? HostKind::exception : HostKind::type, text("test.", name),
               handle_of(line)};
    } else if (!line.is(Syntax::function) || line.text != name) {
      continue;
    } else if (has_decorator(line, "property")) {
      found = {.kind = HostKind::property, .items = {function_object(line)}};
    } else if (found && has_decorator(line, text(name, ".setter"))) {
      found->items.push_back(function_object(line));
    } else {
      found = function_object(line);
    }
  }
  return found;
}

std::optional<HostObject> SourceHost::global(HostHandle /*scope*/, std::string_view name) {
  const auto extra = extras.find(name);
  return extra != extras.end() ? extra->second : find_in(source_.root(), name);
}

std::optional<HostObject> SourceHost::member(HostHandle owner, std::string_view name) {
  return owner == 0 ? global(0, name) : find_in(tree_of(owner)[1], name);
}

HostFunction SourceHost::function(HostHandle handle) {
  const Tree& tree = tree_of(handle);
  asked.emplace_back(tree.text);
  HostFunction function{.source = source_,
                        .definition = &tree,
                        .scope = tree.text == "old_div" ? 1U : 0U,
                        .is_static = has_decorator(tree, "staticmethod"),
                        .is_class_method = has_decorator(tree, "classmethod"),
                        .mark = has_decorator(tree, "ignore")   ? FunctionMark::ignored
                                : has_decorator(tree, "unused") ? FunctionMark::unused
                                                                : FunctionMark::none,
                        .is_archived = is_archived};
  if (has_decorator(tree, "overloaded")) {
    function.overloads = functions_before(tree, source_.root());
  }
  return function;
}

HostType SourceHost::type(HostHandle handle) {
  const Tree& tree = tree_of(handle);
  HostType type{.kind = kind_for(base_of(tree)),
                .name = text("test.", tree.text),
                .bases = {text("torch.nn.", base_of(tree))}};
  for (const Tree& line : tree[1].children) {
    if (line.is(Syntax::annotated_assign)) {
      add_attribute(type, line);
    } else if (line.is(Syntax::assign)) {
      type.constants.push_back(expression_object(line[0], line[1].text));
    } else if (line.is(Syntax::function)) {
      auto& list = line.text.starts_with("pre_hook") ? type.pre_hooks
                   : line.text.starts_with("hook")   ? type.hooks
                                                     : type.methods;
      list.push_back(function_object(line));
    }
  }
  return type;
}

std::vector<HostObject> SourceHost::replacements(HostHandle scope, std::string_view op) {
  const std::optional<HostObject> old = op == "aten::div" ? global(0, "old_div") : std::nullopt;
  const bool applies = old && old->kind == HostKind::function && scope == 0;
  return applies ? std::vector{*old} : std::vector<HostObject>();
}

Callback SourceHost::callback(HostHandle /*function*/, const Procedure& /*signature*/) {
  return {[](std::span<const Datum> arguments) {
    return Datum(arguments.empty() ? 0
                                   : int64_t{2} * static_cast<int32_t>(arguments.back().integer()));
  }};
}

Datum instantiate(const Type& type, SourceHost& host, Compiler& compiler) {
  return instantiate_at(0, type, host, compiler);
}

}  // namespace keyrail::script
