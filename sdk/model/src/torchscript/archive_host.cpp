#include "archive_host.hpp"

#include "needs.hpp"
#include "old_operators.hpp"

#include <charconv>

namespace keyrail::torchscript {
namespace {

using script::HostHandle;
using script::HostKind;
using script::HostObject;
using script::Syntax;

constexpr HostHandle old_operators_scope = archive_scope + 1;

constexpr std::string_view constants_name = "CONSTANTS";

}  // namespace

ArchiveHost::ArchiveHost(files::ZipArchive archive, int64_t version)
    : code_(std::move(archive)), version_(version), entities_(old_operators_scope + 1) {}

HostObject ArchiveHost::object_for(Entity entity) {
  const HostKind kind = entity.definition == nullptr              ? HostKind::name_space
                        : entity.definition->is(Syntax::function) ? HostKind::function
                                                                  : HostKind::type;
  const auto [known, is_new] =
      handles_.try_emplace({entity.name, entity.definition}, entities_.size());
  if (is_new) {
    entities_.push_back(std::move(entity));
  }
  return {.kind = kind, .name = known->first.first, .handle = known->second};
}

std::optional<HostObject> ArchiveHost::definition_in(const std::string& module,
                                                     std::string_view name) {
  const CodeFile* file = code_.file(module);
  if (file == nullptr || !file->definitions.contains(name)) {
    return std::nullopt;
  }
  return object_for({text(module, ".", name), file, file->definitions.find(name)->second});
}

HostObject ArchiveHost::find_class(std::string_view name) {
  const size_t dot = name.rfind('.');
  const auto found = definition_in(std::string(name.substr(0, dot)), name.substr(dot + 1));
  if (!found || found->kind != HostKind::type) {
    fail(ErrorKind::format, "the archive is incomplete: its code has no class ", printable(name));
  }
  return *found;
}

const ArchivedClass& ArchiveHost::read_class(std::string_view name) {
  return class_at(find_class(name).handle);
}

const ArchivedClass& ArchiveHost::class_at(HostHandle handle) {
  Entity& entity = entities_.at(handle);
  if (!entity.archived) {
    entity.archived = torchscript::read_class(*entity.definition, entity.name, archive_scope);
  }
  return *entity.archived;
}

std::optional<HostObject> ArchiveHost::global(HostHandle /*scope*/, std::string_view name) {
  if (name == "__torch__" || name == constants_name) {
    return object_for({std::string(name)});
  }
  return std::nullopt;
}

std::optional<HostObject> ArchiveHost::constant(std::string_view name) const {
  size_t index = 0;
  const char* end = name.data() + name.size();
  if (!name.starts_with('c') ||
      std::from_chars(name.data() + 1, end, index) != std::from_chars_result{end, {}} ||
      index >= constants_.values.size()) {
    return std::nullopt;
  }
  return constants_.values[index];
}

std::optional<HostObject> ArchiveHost::method(HostHandle owner, std::string_view name) {
  const Definitions& methods = class_at(owner).methods;
  const auto found = methods.find(name);
  if (found == methods.end()) {
    return std::nullopt;
  }
  const Entity& entity = entities_[owner];
  HostObject object = object_for({text(entity.name, ".", name), entity.file, found->second});
  object.key = name;
  return object;
}

std::optional<HostObject> ArchiveHost::member(HostHandle owner, std::string_view name) {
  const Entity& entity = entities_.at(owner);
  if (entity.name == constants_name) {
    return constant(name);
  }
  if (is_custom(entity.name)) {
    fail(ErrorKind::unsupported, printable(text(entity.name, ".", name)), " is a custom C++ class");
  }
  // A class can have a file too, for the hooks that its callers name as plain functions.
  if (auto defined = definition_in(entity.name, name)) {
    return defined;
  }
  if (entity.definition == nullptr) {
    const std::string below = text(entity.name, ".", name);
    return code_.has_package(below) ? std::optional(object_for({below})) : std::nullopt;
  }
  const auto& constants = class_at(owner).constants;
  const auto found = constants.find(name);
  return found != constants.end() ? found->second : method(owner, name);
}

script::HostFunction ArchiveHost::function(HostHandle handle) {
  const Entity& entity = entities_.at(handle);
  const bool is_archived = entity.name.starts_with("__torch__");
  const auto at_top = entity.file->definitions.find(entity.definition->text);
  return {
      .source = entity.file->source,
      .definition = entity.definition,
      .scope = is_archived ? archive_scope : old_operators_scope,
      .is_static = at_top != entity.file->definitions.end() && at_top->second == entity.definition,
      .is_archived = is_archived};
}

script::HostType ArchiveHost::type(HostHandle handle) {
  const ArchivedClass& archived = class_at(handle);
  script::HostType type = archived.type;
  const auto methods_named = [&](const std::vector<std::string>& names) {
    std::vector<HostObject> methods;
    for (const std::string& name : names) {
      const std::optional<HostObject> found = method(handle, name);
      if (!found) {
        fail(ErrorKind::format, printable(type.name), " lacks its hook ", printable(name));
      }
      methods.push_back(*found);
    }
    return methods;
  };
  if (type.kind == script::HostTypeKind::interface ||
      type.kind == script::HostTypeKind::module_interface) {
    type.methods = methods_named(archived.method_names);
  }
  type.pre_hooks = methods_named(archived.pre_hooks);
  type.hooks = methods_named(archived.hooks);
  return type;
}

std::vector<HostObject> ArchiveHost::replacements(HostHandle scope, std::string_view op) {
  std::vector<HostObject> functions;
  if (scope == archive_scope) {
    for (const std::string_view name : old_forms_of(op, version_)) {
      const CodeFile& file = old_operators();
      functions.push_back(object_for({text("old.", name), &file, file.definitions.at(name)}));
    }
  }
  return functions;
}

}  // namespace keyrail::torchscript
