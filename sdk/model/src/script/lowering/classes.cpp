// The unit's classes: their fields, their members, and which interfaces they fit.
#include "passing_errors.hpp"
#include "unit.hpp"

#include <algorithm>
#include <charconv>

namespace keyrail::script {
namespace {

Class::Kind kind_for(HostTypeKind kind) {
  switch (kind) {
    case HostTypeKind::plain:
      return Class::Kind::plain;
    case HostTypeKind::named_tuple:
      return Class::Kind::named_tuple;
    case HostTypeKind::enumeration:
      return Class::Kind::enumeration;
    case HostTypeKind::interface:
    case HostTypeKind::module_interface:
      return Class::Kind::interface;
    default:
      return Class::Kind::module;
  }
}

Field::Role role_of(const HostType& type, const std::string& name) {
  if (std::ranges::count(type.parameters, name) > 0) {
    return Field::Role::parameter;
  }
  return std::ranges::count(type.buffers, name) > 0 ? Field::Role::buffer : Field::Role::attribute;
}

void define_members(Unit& unit, ClassInfo& info) {
  Class& definition = *info.definition;
  std::optional<Type> common;
  for (const HostObject& member : info.described.constants) {
    const auto [value, type] = unit.constant(member);
    const bool is_allowed = type.is(TypeKind::string) || is_subtype(type, TypeKind::number);
    if (!is_allowed || (common && *common != type)) {
      fail(ErrorKind::type, "the values of the enum ", printable(definition.name),
           " must be all ints, all floats or all strings");
    }
    common = type;
    definition.members.push_back({member.key, to_value(value)});
  }
  definition.fields = {{"name", TypeKind::string}, {"value", common.value_or(TypeKind::integer)}};
}

}  // namespace

ClassInfo& Unit::class_of(HostHandle handle) {
  if (const auto found = class_by_handle_.find(handle); found != class_by_handle_.end()) {
    return *found->second;
  }
  const Level level(*this, {}, levels_per_call);
  HostType described = host_->type(handle);
  auto definition = std::make_shared<Class>(Class{kind_for(described.kind), described.name});
  ClassInfo& info = classes_.emplace_back(ClassInfo{handle, std::move(described), definition});
  class_by_handle_[handle] = &info;
  class_by_definition_[definition.get()] = &info;
  try {
    define_fields(info);
  } catch (...) {
    class_by_handle_.erase(handle);
    throw;
  }
  info.is_open = false;
  return info;
}

void Unit::define_fields(ClassInfo& info) {
  const HostType& described = info.described;
  if (described.kind == HostTypeKind::enumeration) {
    define_members(*this, info);
    return;
  }
  for (const HostObject& attribute : described.attributes) {
    Type type;
    try {
      type = annotation(attribute, described.scope).type;
      require_complete(type);
    } catch (const Error& error) {
      // The chain of modules above it would only repeat this.
      if (error.message().starts_with("in the attribute ")) {
        throw;
      }
      throw CompileError({},
                         text("in the attribute ", printable(described.name), ".",
                              printable(attribute.key), ": ", error.message()),
                         error.kind());
    }
    info.definition->fields.push_back({attribute.key, type, role_of(described, attribute.key)});
  }
  if (described.kind == HostTypeKind::plain && described.attributes.empty()) {
    for (Callable* constructor : method(info.definition, "__init__")) {
      compile(*constructor);
    }
  }
}

void Unit::require_complete(const Type& type) {
  const ClassInfo* info = type.definition() ? find_info(type.definition()) : nullptr;
  if (info != nullptr && info->is_open) {
    fail(ErrorKind::type, "the class ", type, " cannot hold an instance of itself");
  }
  if (info == nullptr) {
    for (const Type& part : type.parts()) {
      require_complete(part);
    }
  }
}

ClassInfo* Unit::find_info(const ClassPtr& definition) {
  const auto found = class_by_definition_.find(definition.get());
  return found != class_by_definition_.end() ? found->second : nullptr;
}

std::optional<HostObject> Unit::member(const ClassPtr& owner, std::string_view name) {
  const ClassInfo* info = find_info(owner);
  if (info == nullptr) {
    return std::nullopt;
  }
  if (owner->kind == Class::Kind::interface) {
    const std::vector<HostObject>& methods = info->described.methods;
    const auto found = std::ranges::find(methods, name, &HostObject::key);
    return found != methods.end() ? std::optional(*found) : std::nullopt;
  }
  return host_->member(info->handle, name);
}

std::vector<Callable*> Unit::method(const ClassPtr& owner, std::string_view name) {
  if (const std::optional<HostObject> found = member(owner, name)) {
    return found->kind == HostKind::function ? declare(*found, owner) : std::vector<Callable*>();
  }
  const size_t mark = name.rfind("__");
  size_t index = 0;
  if (mark == std::string_view::npos ||
      std::from_chars(name.begin() + mark + 2, name.end(), index) !=
          std::from_chars_result{name.end(), {}}) {
    return {};
  }
  const std::optional<HostObject> found = member(owner, name.substr(0, mark));
  if (!found || found->kind != HostKind::function ||
      index >= source_of(found->handle).overloads.size()) {
    return {};
  }
  return {declare(*found, owner)[index]};
}

bool Unit::is_subtype(const Type& sub, const Type& super) const {
  return script::is_subtype(sub, super, conformance_);
}

std::optional<Type> Unit::unify(const Type& a, const Type& b) const {
  return script::unify(a, b, conformance_);
}

std::string Unit::explain_misfit(const Type& sub, const Type& super) {
  const bool has_methods = sub.is(TypeKind::object) || sub.is(TypeKind::interface);
  return has_methods && super.is(TypeKind::interface)
             ? text(": ", misfit(sub.definition(), super.definition()))
             : "";
}

const std::string& Unit::misfit(const ClassPtr& candidate, const ClassPtr& interface) {
  // While the answer is being found it is yes, since a method may take the interface itself.
  const auto [entry, is_new] = misfits_.try_emplace({candidate, interface});
  if (!is_new) {
    return entry->second;
  }
  const HostType& wanted = find_info(interface)->described;
  const ClassInfo& info = *find_info(candidate);
  std::string reason;
  if (wanted.kind == HostTypeKind::module_interface && !info.is_module() &&
      info.described.kind != HostTypeKind::module_interface) {
    reason = "it is not a module";
  }
  try {
    for (size_t i = 0; i < wanted.methods.size() && reason.empty(); ++i) {
      reason = compare_method(candidate, interface, wanted.methods[i].key);
    }
  } catch (...) {
    misfits_.erase(entry);
    throw;
  }
  return entry->second = std::move(reason);
}

std::string Unit::compare_method(const ClassPtr& candidate, const ClassPtr& interface,
                                 const std::string& name) {
  const std::vector<Callable*> overloads = method(candidate, name);
  if (overloads.empty()) {
    return text("it has no method '", name, "'");
  }
  Callable& offered = *overloads[0];
  const Callable& wanted = *method(interface, name).at(0);
  if (!offered.has_result_type) {
    compile(offered);
  }
  const std::vector<Formal>& have = offered.formals.each;
  const std::vector<Formal>& need = wanted.formals.each;
  bool fits =
      have.size() == need.size() && is_subtype(offered.procedure->result, wanted.procedure->result);
  for (size_t i = 1; i < have.size() && fits; ++i) {
    fits = is_subtype(need[i].type, have[i].type);
  }
  return fits ? ""
              : text("its method '", name, "' is ", to_text(offered.formals), " -> ",
                     offered.procedure->result, ", where the interface has ",
                     to_text(wanted.formals), " -> ", wanted.procedure->result);
}

// Compiling a method may bring up more classes, which join the end.
void Unit::compile_interface_methods() {
  for (size_t newest = 0; newest < classes_.size(); ++newest) {
    for (size_t other = 0; other < newest; ++other) {
      compile_methods_for(classes_[newest], classes_[other]);
      compile_methods_for(classes_[other], classes_[newest]);
    }
  }
}

void Unit::compile_methods_for(const ClassInfo& candidate, const ClassInfo& interface) {
  const bool is_concrete =
      candidate.is_module() || candidate.definition->kind == Class::Kind::plain;
  if (interface.definition->kind != Class::Kind::interface || !is_concrete || candidate.is_open) {
    return;
  }
  try {
    if (!misfit(candidate.definition, interface.definition).empty()) {
      return;
    }
  } catch (const CompileError& error) {
    rethrow_if_passing(error);
    // Code that used it as that interface would have met this error already.
    return;
  }
  for (const HostObject& required : interface.described.methods) {
    program_.find_method(candidate.definition, required.key);
  }
}

}  // namespace keyrail::script
