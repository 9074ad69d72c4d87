#include "types.hpp"

#include <algorithm>

namespace keyrail::script {

struct Type::Detail {
  std::vector<Type> parts = {};
  ClassPtr definition = {};
  std::string name = {};
  size_t depth = 1;
  size_t size = 1;
};

Type Type::make(TypeKind kind, Detail detail) {
  for (const Type& part : detail.parts) {
    detail.depth = std::max(detail.depth, 1 + (part.detail_ ? part.detail_->depth : 1));
    detail.size += part.detail_ ? part.detail_->size : 1;
  }
  if (detail.depth > max_nesting || detail.size > max_type_parts) {
    fail(ErrorKind::value, "a type may nest ", max_nesting, " deep and have ", max_type_parts,
         " parts");
  }
  Type type(kind);
  type.detail_ = std::make_shared<const Detail>(std::move(detail));
  return type;
}

Type Type::list(Type item) { return make(TypeKind::list, {{std::move(item)}}); }

Type Type::dict(Type key, Type value) {
  return make(TypeKind::dict, {{std::move(key), std::move(value)}});
}

Type Type::tuple(std::vector<Type> items) { return make(TypeKind::tuple, {std::move(items)}); }
Type Type::future(Type item) { return make(TypeKind::future, {{std::move(item)}}); }
Type Type::optional(Type item) { return either({std::move(item), TypeKind::none}); }
Type Type::variable(std::string name) {
  return make(TypeKind::variable, {.name = std::move(name)});
}

Type Type::with_parts(TypeKind kind, std::vector<Type> parts) {
  if (kind == TypeKind::either) {
    return either(parts);
  }
  const bool has_item = kind == TypeKind::list || kind == TypeKind::future;
  const size_t count = (has_item ? 1 : 0) + (kind == TypeKind::dict ? 2 : 0);
  if (kind != TypeKind::tuple && parts.size() != count) {
    fail(ErrorKind::value, "the type ", name_of(kind), " has ", count, " parts, not ",
         parts.size());
  }
  return kind == TypeKind::tuple || count > 0 ? make(kind, {std::move(parts)}) : kind;
}

namespace {

constexpr std::string_view kind_names[] = {
    "Any",    "NoneType", "bool",  "int",  "float", "number", "str",   "Tensor",
    "Device", "Stream",   "Event", "List", "Dict",  "Tuple",  "Union", "Future"};

std::span<const Type> alternatives_of(const Type& type) {
  return type.is(TypeKind::either) ? type.parts() : std::span(&type, 1);
}

bool never(const ClassPtr& /*candidate*/, const ClassPtr& /*interface*/) { return false; }

}  // namespace

Type Type::either(const std::vector<Type>& alternatives) {
  constexpr size_t max_alternatives = 256;
  std::vector<Type> kept;
  for (const Type& given : alternatives) {
    for (const Type& type : alternatives_of(given)) {
      const auto covers = [&](const Type& other) { return is_subtype(type, other, never); };
      if (std::ranges::none_of(kept, covers)) {
        std::erase_if(kept, [&](const Type& other) { return is_subtype(other, type, never); });
        kept.push_back(type);
      }
      if (kept.size() > max_alternatives) {
        fail(ErrorKind::value, "a union may have ", max_alternatives, " alternatives");
      }
    }
  }
  if (kept.empty()) {
    fail(ErrorKind::value, "a union needs at least one alternative");
  }
  // None goes last, where Optional has it.
  const auto none = std::ranges::find(kept, Type(TypeKind::none));
  std::rotate(none, none + (none != kept.end() ? 1 : 0), kept.end());
  return kept.size() == 1 ? kept[0] : make(TypeKind::either, {std::move(kept)});
}

Type Type::of(ClassPtr definition) {
  Detail detail{.definition = std::move(definition)};
  switch (detail.definition->kind) {
    case Class::Kind::named_tuple:
      detail.parts.reserve(detail.definition->fields.size());
      for (const Field& field : detail.definition->fields) {
        detail.parts.push_back(field.type);
      }
      return make(TypeKind::tuple, std::move(detail));
    case Class::Kind::enumeration:
      return make(TypeKind::enumeration, std::move(detail));
    case Class::Kind::interface:
      return make(TypeKind::interface, std::move(detail));
    default:
      return make(TypeKind::object, std::move(detail));
  }
}

std::span<const Type> Type::parts() const {
  return detail_ ? std::span(detail_->parts) : std::span<const Type>();
}

const ClassPtr& Type::definition() const {
  static const ClassPtr none;
  return detail_ ? detail_->definition : none;
}

const std::string& Type::name() const {
  static const std::string none;
  return detail_ ? detail_->name : none;
}

bool Type::is_optional() const { return is(TypeKind::either) && parts().back().is(TypeKind::none); }

bool operator==(const Type& left, const Type& right) {
  if (left.kind_ != right.kind_ || left.detail_ == right.detail_) {
    return left.kind_ == right.kind_;
  }
  const std::span<const Type> others = right.parts();
  if (left.is(TypeKind::either)) {
    return left.parts().size() == others.size() &&
           std::ranges::all_of(left.parts(), [&](const Type& part) {
             return std::ranges::find(others, part) != others.end();
           });
  }
  return left.definition() == right.definition() && left.name() == right.name() &&
         std::ranges::equal(left.parts(), others);
}

std::optional<size_t> Class::find_field(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &Field::name);
  return found != fields.end() ? std::optional<size_t>(found - fields.begin()) : std::nullopt;
}

bool is_subtype(const Type& sub, const Type& super, const Conformance& conforms) {
  const auto fits = [&](const Type& a, const Type& b) { return is_subtype(a, b, conforms); };
  if (super.is(TypeKind::any)) {
    return true;
  }
  if (sub.is(TypeKind::either)) {
    return std::ranges::all_of(sub.parts(), [&](const Type& part) { return fits(part, super); });
  }
  switch (super.kind()) {
    case TypeKind::either:
      return std::ranges::any_of(super.parts(), [&](const Type& to) { return fits(sub, to); }) ||
             (sub.is(TypeKind::number) && fits(TypeKind::integer, super) &&
              fits(TypeKind::real, super));
    case TypeKind::number:
      return sub.is(TypeKind::integer) || sub.is(TypeKind::real) || sub.is(TypeKind::number);
    case TypeKind::tuple:
    case TypeKind::future:
      return sub.kind() == super.kind() &&
             (!super.definition() || super.definition() == sub.definition()) &&
             std::ranges::equal(sub.parts(), super.parts(), fits);
    case TypeKind::interface:
      return sub == super || ((sub.is(TypeKind::object) || sub.is(TypeKind::interface)) &&
                              (!conforms || conforms(sub.definition(), super.definition())));
    default:
      return sub == super;
  }
}

std::optional<Type> unify(const Type& a, const Type& b, const Conformance& conforms) {
  if (is_subtype(a, b, conforms)) {
    return b;
  }
  if (is_subtype(b, a, conforms)) {
    return a;
  }
  if (a.is(TypeKind::none) || b.is(TypeKind::none)) {
    return Type::either({a, b});
  }
  if (a.is_optional() || b.is_optional()) {
    const std::optional<Type> inner =
        unify(*without(a, TypeKind::none), *without(b, TypeKind::none), conforms);
    return inner ? std::optional(Type::optional(*inner)) : std::nullopt;
  }
  const bool by_part = a.is(TypeKind::tuple) || a.is(TypeKind::future);
  if (!by_part || a.kind() != b.kind() || a.parts().size() != b.parts().size()) {
    return std::nullopt;
  }
  std::vector<Type> parts;
  for (size_t i = 0; i < a.parts().size(); ++i) {
    const std::optional<Type> part = unify(a.part(i), b.part(i), conforms);
    if (!part) {
      return std::nullopt;
    }
    parts.push_back(*part);
  }
  return a.is(TypeKind::tuple) ? Type::tuple(std::move(parts)) : Type::future(parts[0]);
}

std::optional<Type> without(const Type& type, const Type& removed) {
  std::vector<Type> kept;
  for (const Type& alternative : alternatives_of(type)) {
    const bool is_number = alternative.is(TypeKind::number);
    if (is_subtype(alternative, removed)) {
      continue;
    }
    if (is_number && is_subtype(TypeKind::integer, removed)) {
      kept.emplace_back(TypeKind::real);
    } else if (is_number && is_subtype(TypeKind::real, removed)) {
      kept.emplace_back(TypeKind::integer);
    } else {
      kept.push_back(alternative);
    }
  }
  return kept.empty() ? std::nullopt : std::optional(Type::either(kept));
}

namespace {

bool has_variables(const Type& type) {
  return type.is(TypeKind::variable) || std::ranges::any_of(type.parts(), has_variables);
}

// The kind of type that a variable is limited to, by its name.
std::optional<TypeKind> bound_of(const Type& variable) {
  if (variable.name() == "AnyEnum") {
    return TypeKind::enumeration;
  }
  return variable.name() == "AnyTuple" ? std::optional(TypeKind::tuple) : std::nullopt;
}

// Each variable takes the first type that it meets.
void bind(const Type& formal, const Type& actual, Bindings& bindings) {
  if (formal.is(TypeKind::variable)) {
    if (actual.is(bound_of(formal).value_or(actual.kind()))) {
      bindings.try_emplace(formal.name(), actual);
    }
  } else if (formal.is_optional()) {
    if (const std::optional<Type> inner = without(actual, TypeKind::none)) {
      bind(formal.part(0), *inner, bindings);
    }
  } else if (formal.kind() == actual.kind() && formal.parts().size() == actual.parts().size()) {
    for (size_t i = 0; i < formal.parts().size(); ++i) {
      bind(formal.part(i), actual.part(i), bindings);
    }
  }
}

}  // namespace

bool match(const Type& formal, const Type& actual, Bindings& bindings,
           const Conformance& conforms) {
  if (!has_variables(formal)) {
    return is_subtype(actual, formal, conforms);
  }
  Bindings extended = bindings;
  bind(formal, actual, extended);
  if (!is_subtype(actual, substitute(formal, extended), conforms)) {
    return false;
  }
  bindings = std::move(extended);
  return true;
}

Type substitute(const Type& type, const Bindings& bindings) {
  if (type.is(TypeKind::variable)) {
    const auto found = bindings.find(type.name());
    if (found != bindings.end()) {
      return found->second;
    }
    return bound_of(type) ? type : TypeKind::tensor;
  }
  if (!has_variables(type)) {
    return type;
  }
  std::vector<Type> parts(type.parts().begin(), type.parts().end());
  for (Type& part : parts) {
    part = substitute(part, bindings);
  }
  return Type::with_parts(type.kind(), std::move(parts));
}

std::string_view name_of(TypeKind kind) {
  const auto index = static_cast<size_t>(kind);
  return index < std::size(kind_names) ? kind_names[index] : "";
}

std::optional<TypeKind> find_type_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  return found != std::end(kind_names) ? std::optional(static_cast<TypeKind>(found - kind_names))
                                       : std::nullopt;
}

std::string to_text(const Type& type) {
  if (type.definition()) {
    return printable(type.definition()->name);
  }
  if (type.is(TypeKind::variable)) {
    return type.name();
  }
  if (type.is_optional() && type.parts().size() == 2) {
    return text("Optional[", to_text(type.part(0)), "]");
  }
  std::string out(name_of(type.kind()));
  for (size_t i = 0; i < type.parts().size(); ++i) {
    out += text(i == 0 ? "[" : ", ", to_text(type.part(i)));
  }
  if (type.parts().empty()) {
    return type.is(TypeKind::tuple) ? "Tuple[()]" : out;
  }
  return out + "]";
}

kr_kind kind_of(const Type& type) {
  switch (type.kind()) {
    case TypeKind::boolean:
      return KR_KIND_BOOL;
    case TypeKind::integer:
      return KR_KIND_INT;
    case TypeKind::real:
      return KR_KIND_FLOAT;
    case TypeKind::string:
      return KR_KIND_STRING;
    case TypeKind::tensor:
      return KR_KIND_TENSOR;
    case TypeKind::device:
      return KR_KIND_DEVICE;
    case TypeKind::tuple:
      return KR_KIND_LIST;
    case TypeKind::list:
      switch (type.part(0).kind()) {
        case TypeKind::integer:
          return KR_KIND_INT_LIST;
        case TypeKind::real:
          return KR_KIND_FLOAT_LIST;
        case TypeKind::tensor:
          return KR_KIND_TENSOR_LIST;
        default:
          return KR_KIND_LIST;
      }
    default:
      return KR_KIND_NONE;
  }
}

Type type_of(const kr_value& constant) {
  switch (constant.kind) {
    case KR_KIND_BOOL:
      return TypeKind::boolean;
    case KR_KIND_INT:
    case KR_KIND_DTYPE:
      return TypeKind::integer;
    case KR_KIND_FLOAT:
      return TypeKind::real;
    case KR_KIND_DEVICE:
      return TypeKind::device;
    case KR_KIND_TENSOR:
      return TypeKind::tensor;
    case KR_KIND_STRING:
      return TypeKind::string;
    case KR_KIND_INT_LIST:
      return Type::list(TypeKind::integer);
    case KR_KIND_FLOAT_LIST:
      return Type::list(TypeKind::real);
    case KR_KIND_TENSOR_LIST:
      return Type::list(TypeKind::tensor);
    case KR_KIND_LIST: {
      std::vector<Type> items(constant.size);
      std::transform(constant.as.items, constant.as.items + constant.size, items.begin(), type_of);
      return Type::list(items.empty() ? TypeKind::tensor : Type::either(items));
    }
    default:
      return TypeKind::none;
  }
}

}  // namespace keyrail::script
