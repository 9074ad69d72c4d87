// The names in annotations.
#include "known_names.hpp"
#include "sequences.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

enum class Generic { list, dict, tuple, optional, either, future, transparent, broadcasting };

std::optional<Generic> find_generic(std::string_view short_name) {
  static constexpr std::pair<std::string_view, Generic> generics[] = {
      {"typing.List", Generic::list},         {"builtins.list", Generic::list},
      {"typing.Dict", Generic::dict},         {"builtins.dict", Generic::dict},
      {"typing.OrderedDict", Generic::dict},  {"collections.OrderedDict", Generic::dict},
      {"typing.Tuple", Generic::tuple},       {"builtins.tuple", Generic::tuple},
      {"typing.Optional", Generic::optional}, {"typing.Union", Generic::either},
      {"types.UnionType", Generic::either},   {"torch.Future", Generic::future},
      {"typing.Final", Generic::transparent}, {"torch.Final", Generic::transparent}};
  for (const auto& [name, generic] : generics) {
    if (name == short_name) {
      return generic;
    }
  }
  const std::string_view last = last_name(short_name);
  const bool broadcasts = last.substr(0, last.size() - 1) == "BroadcastingList" &&
                          last.back() >= '1' && last.back() <= '9';
  return broadcasts ? std::optional(Generic::broadcasting) : std::nullopt;
}

class TypeSugar : public Sugar {
 public:
  explicit TypeSugar(Annotation annotation) : annotation_(std::move(annotation)) {}

  std::string describe() const override { return text("the type ", annotation_.type); }
  bool is_static() const override { return true; }
  Annotation annotation(Builder& /*builder*/) const override { return annotation_; }

 private:
  Annotation annotation_;
};

}  // namespace

std::optional<Type> find_plain_type(std::string_view short_name) {
  static constexpr std::pair<std::string_view, TypeKind> types[] = {
      {"torch.Tensor", TypeKind::tensor},
      {"builtins.int", TypeKind::integer},
      {"builtins.float", TypeKind::real},
      {"builtins.bool", TypeKind::boolean},
      {"builtins.str", TypeKind::string},
      {"builtins.NoneType", TypeKind::none},
      {"types.NoneType", TypeKind::none},
      {"typing.NoReturn", TypeKind::none},
      {"typing.Any", TypeKind::any},
      {"torch.Number", TypeKind::number},
      {"numbers.Number", TypeKind::number},
      {"torch.device", TypeKind::device},
      {"torch.dtype", TypeKind::integer},
      {"torch.layout", TypeKind::integer},
      {"torch.memory_format", TypeKind::integer},
      {"torch.SymInt", TypeKind::integer},
      {"torch.SymFloat", TypeKind::real},
      {"torch.Parameter", TypeKind::tensor},
      {"torch.LongTensor", TypeKind::tensor},
      {"torch.IntTensor", TypeKind::tensor},
      {"torch.FloatTensor", TypeKind::tensor},
      {"torch.DoubleTensor", TypeKind::tensor},
      {"torch.BoolTensor", TypeKind::tensor},
      {"torch.Generator", TypeKind::tensor},
      {"cuda.Stream", TypeKind::stream},
      {"torch.Stream", TypeKind::stream},
      {"cuda.Event", TypeKind::event}};
  for (const auto& [name, kind] : types) {
    if (name == short_name) {
      return kind;
    }
  }
  return short_name == "torch.Size" ? std::optional(Type::list(TypeKind::integer)) : std::nullopt;
}

bool is_generic_type(std::string_view short_name) { return find_generic(short_name).has_value(); }

std::optional<TypeKind> find_container_kind(std::string_view short_name) {
  switch (find_generic(short_name).value_or(Generic::transparent)) {
    case Generic::list:
      return TypeKind::list;
    case Generic::dict:
      return TypeKind::dict;
    case Generic::tuple:
      return TypeKind::tuple;
    default:
      return std::nullopt;
  }
}

SugarPtr subscript_type(Builder& builder, std::string_view short_name, const Sugar& index) {
  const bool is_tuple = dynamic_cast<const SequenceSugar*>(&index) != nullptr ||
                        (index.term() != nullptr && index.term()->is(TypeKind::tuple));
  std::vector<Type> parts;
  uint32_t broadcast = 0;
  for (const SugarPtr& part :
       is_tuple ? index.static_items(builder) : Sugars{index.shared_from_this()}) {
    if (dynamic_cast<const EllipsisSugar*>(part.get()) != nullptr) {
      builder.fail("a tuple's length is part of its type: use a list, or name each item's type");
    }
    const Annotation annotation = part->annotation(builder);
    parts.push_back(annotation.type);
    broadcast = std::max(broadcast, annotation.broadcast);
  }
  const Generic generic = *find_generic(short_name);
  const size_t needed = generic == Generic::dict ? 2 : 1;
  if (generic != Generic::tuple && generic != Generic::either && parts.size() != needed) {
    builder.fail(last_name(short_name), " takes ", needed, needed == 1 ? " type" : " types",
                 ", not ", parts.size());
  }
  switch (generic) {
    case Generic::list:
      return type_sugar({Type::list(parts[0])});
    case Generic::dict:
      return type_sugar({dict_type(builder, parts[0], parts[1])});
    case Generic::tuple:
      return type_sugar({Type::tuple(std::move(parts))});
    case Generic::optional:
      return type_sugar({Type::optional(parts[0]), broadcast});
    case Generic::future:
      return type_sugar({Type::future(parts[0])});
    case Generic::broadcasting:
      return type_sugar({Type::list(parts[0]), static_cast<uint32_t>(short_name.back() - '0')});
    default:
      return type_sugar({Type::either(parts), broadcast});
  }
}

SugarPtr type_sugar(Annotation annotation) {
  return std::make_shared<TypeSugar>(std::move(annotation));
}

}  // namespace keyrail::script
