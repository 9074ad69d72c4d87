#include "classes.hpp"

#include <algorithm>

namespace keyrail::torchscript {
namespace {

using script::HostKind;
using script::HostObject;
using script::HostTypeKind;
using script::Syntax;
using script::Tree;

HostTypeKind kind_of(const Tree& definition) {
  constexpr std::pair<std::string_view, HostTypeKind> bases[] = {
      {"Module", HostTypeKind::module},
      {"NamedTuple", HostTypeKind::named_tuple},
      {"Enum", HostTypeKind::enumeration},
      {"Interface", HostTypeKind::interface},
      {"ModuleInterface", HostTypeKind::module_interface},
  };
  if (definition[0].size() == 0) {
    return HostTypeKind::plain;
  }
  const Tree& base = definition[0][0];
  for (const auto& [name, kind] : bases) {
    if (base.is(Syntax::name) && base.text == name) {
      return kind;
    }
  }
  fail_at(base.range, "an archive's class cannot derive from this");
}

std::vector<std::string> strings_in(const Tree& list) {
  const auto is_string = [](const Tree& item) { return item.is(Syntax::string); };
  if (!list.is(Syntax::list) || !std::ranges::all_of(list.children, is_string)) {
    fail_at(list.range, "expected a list of names");
  }
  std::vector<std::string> strings;
  strings.reserve(list.size());
  for (const Tree& item : list.children) {
    strings.emplace_back(item.text);
  }
  return strings;
}

bool is_subscript_of(const Tree& tree, std::string_view name) {
  return tree.is(Syntax::subscript) && tree[0].is(Syntax::name) && tree[0].text == name;
}

class ClassReader {
 public:
  ClassReader(ArchivedClass& out, script::HostHandle scope) : out_(out), scope_(scope) {}

  void read(const Tree& statement) {
    if (statement.is(Syntax::function)) {
      out_.method_names.emplace_back(statement.text);
    } else if (statement.is(Syntax::annotated_assign) && statement[0].is(Syntax::name)) {
      declare(statement[0].text, statement[1], statement[2]);
    } else if (statement.is(Syntax::assign) && statement.size() == 2) {
      assign(statement[1], statement[0]);
    } else if (!statement.is(Syntax::pass_statement)) {
      fail_at(statement.range, "an archive's class cannot hold ", describe(statement.kind));
    }
  }

 private:
  HostObject expression(std::string_view key, const Tree& tree) const {
    return {.kind = HostKind::expression, .handle = scope_, .key = std::string(key), .tree = &tree};
  }

  void declare(std::string_view name, const Tree& annotation, const Tree& value) {
    if (is_subscript_of(annotation, "Final") && value) {
      HostObject constant = expression(name, value);
      constant.items.push_back(expression("", annotation[1]));
      out_.constants.emplace(name, std::move(constant));
    } else if (annotation.is(Syntax::name) && annotation.text == "complex") {
      // As the pickle's reader gives it.
      out_.type.attributes.push_back(
          {.kind = HostKind::builtin, .name = "torch.Tensor", .key = std::string(name)});
    } else {
      out_.type.attributes.push_back(expression(name, annotation));
    }
  }

  void assign(const Tree& target, const Tree& value) {
    const std::string_view name = target.is(Syntax::name) ? target.text : "";
    if (is_subscript_of(target, "__annotations__") && target[1].is(Syntax::string)) {
      // For a name that is no identifier, such as "0".
      declare(target[1].text, value, {});
    } else if (out_.type.kind == HostTypeKind::enumeration && !name.empty()) {
      out_.type.constants.push_back(expression(name, value));
    } else if (name == "__parameters__") {
      out_.type.parameters = strings_in(value);
    } else if (name == "__buffers__") {
      out_.type.buffers = strings_in(value);
    } else if (name == "__forward_pre_hooks__") {
      out_.pre_hooks = strings_in(value);
    } else if (name == "__forward_hooks__") {
      out_.hooks = strings_in(value);
    } else if (name != "__annotations__") {
      fail_at(target.range, "an archive's class cannot assign to this");
    }
  }

  ArchivedClass& out_;
  script::HostHandle scope_;
};

}  // namespace

ArchivedClass read_class(const Tree& definition, std::string name, script::HostHandle scope) {
  ArchivedClass archived;
  archived.type = {.kind = kind_of(definition), .name = std::move(name), .scope = scope};
  archived.methods = definitions_in(definition[1]);
  ClassReader reader(archived, scope);
  for (const Tree& statement : definition[1].children) {
    reader.read(statement);
  }
  return archived;
}

}  // namespace keyrail::torchscript
