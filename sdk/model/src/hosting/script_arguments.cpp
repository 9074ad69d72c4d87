#include "script_arguments.hpp"

#include "execution/layout.hpp"
#include "trees.hpp"

namespace keyrail::model {
namespace {

using script::Data;
using script::Datum;
using script::TypeKind;

kr_value item_of(const kr_value& list, size_t index) {
  switch (list.kind) {
    case KR_KIND_INT_LIST:
      return box(list.as.ints[index]);
    case KR_KIND_FLOAT_LIST:
      return box(list.as.reals[index]);
    case KR_KIND_TENSOR_LIST:
      return box(Tensor::borrow(list.as.tensors[index]));
    default:
      return list.as.items[index];
  }
}

// The members of a tuple or a list, whether those are trees or in a leaf.
std::optional<std::vector<kr_tree>> members_of(const kr_tree& tree) {
  if (tree.kind == KR_STRUCTURE_TUPLE || tree.kind == KR_STRUCTURE_LIST) {
    return std::vector(children_of(tree).begin(), children_of(tree).end());
  }
  if (tree.kind != KR_STRUCTURE_LEAF || !is_list_kind(tree.value.kind)) {
    return std::nullopt;
  }
  std::vector<kr_tree> members(tree.value.size);
  for (size_t i = 0; i < members.size(); ++i) {
    members[i] = leaf_of(item_of(tree.value, i));
  }
  return members;
}

// Those of a dict, or of a leaf that lists (key, value) pairs.
std::optional<std::vector<kr_tree>> entries_of(const kr_tree& tree) {
  if (tree.kind == KR_STRUCTURE_DICT) {
    return std::vector(children_of(tree).begin(), children_of(tree).end());
  }
  auto entries = tree.kind == KR_STRUCTURE_LEAF ? members_of(tree) : std::nullopt;
  for (size_t i = 0; entries && i < entries->size(); ++i) {
    const kr_value pair = (*entries)[i].value;
    if (!is_list_kind(pair.kind) || pair.size != 2) {
      return std::nullopt;
    }
    (*entries)[i].key = item_of(pair, 0);
    (*entries)[i].value = item_of(pair, 1);
  }
  return entries;
}

const kr_tree* child_named(const kr_tree& tree, std::string_view name) {
  for (const kr_tree& child : children_of(tree)) {
    if (child.key.kind == KR_KIND_STRING && unbox<std::string_view>(child.key) == name) {
      return &child;
    }
  }
  return nullptr;
}

bool names_another_class(const kr_tree& tree, const script::Class& definition) {
  return tree.kind == KR_STRUCTURE_OBJECT && tree.value.kind == KR_KIND_STRING &&
         unbox<std::string_view>(tree.value) != definition.name;
}

// From its value alone, or from its name and its value.
std::optional<Datum> find_member(const kr_tree& tree, const script::ClassPtr& enumeration) {
  const auto pair = members_of(tree);
  const kr_tree* given = tree.kind == KR_STRUCTURE_OBJECT ? child_named(tree, "value")
                         : pair && pair->size() == 2      ? &pair->back()
                                                          : &tree;
  if (given == nullptr || given->kind != KR_STRUCTURE_LEAF) {
    return std::nullopt;
  }
  for (const script::Class::Member& member : enumeration->members) {
    const Datum value = Datum::from(member.value.raw());
    if (member.value.kind() == given->value.kind && equal(value, Datum::from(given->value))) {
      return Datum::new_object(enumeration, {member.name, value});
    }
  }
  return std::nullopt;
}

}  // namespace

Datum ArgumentReader::read(const kr_tree& tree, const script::Type& type, std::string_view name) {
  misfit_depth_ = 0;
  Maybe datum = fit(tree, type, Fit::converted, 0);
  if (!datum) {
    fail(ErrorKind::type, printable(name), " must be of type ", printable(to_text(type)), ", got ",
         describe_tree(tree), misfit_depth_ > 0 ? misfit_ : "");
  }
  return std::move(*datum);
}

void ArgumentReader::write_back() const {
  for (const StandIn& stand_in : stand_ins_) {
    if (stand_in.copy.storage().version() != stand_in.version) {
      copy_into(stand_in.given, stand_in.copy);
    }
  }
}

Tensor ArgumentReader::move(const Tensor& given) {
  if (given.device() == device_) {
    return given;
  }
  for (const StandIn& stand_in : stand_ins_) {
    if (stand_in.given.is(given)) {
      return stand_in.copy;
    }
  }
  Tensor copy = given.to(device_);
  if (const Storage storage = copy.storage()) {
    stand_ins_.push_back({given, copy, storage.version()});
  }
  return copy;
}

ArgumentReader::Maybe ArgumentReader::fit(const kr_tree& tree, const script::Type& type, Fit how,
                                          size_t depth) {
  if (depth > max_tree_depth) {
    fail(ErrorKind::value, "an argument nests more than ", max_tree_depth, " deep");
  }
  Maybe datum = fit_kind(tree, type, how, depth);
  if (!datum && how == Fit::converted && depth > 0 && depth >= misfit_depth_) {
    misfit_ = text(", which has ", describe_tree(tree), " in place of ", printable(to_text(type)));
    misfit_depth_ = depth;
  }
  return datum;
}

ArgumentReader::Maybe ArgumentReader::fit_kind(const kr_tree& tree, const script::Type& type,
                                               Fit how, size_t depth) {
  switch (type.kind()) {
    case TypeKind::any:
      return fit_any(tree, depth);
    case TypeKind::either:
      return fit_union(tree, type, how, depth);
    case TypeKind::future:
      return fit_kind(tree, type.part(0), how, depth);
    case TypeKind::list:
    case TypeKind::tuple:
      return fit_sequence(tree, type, how, depth);
    case TypeKind::dict:
      return fit_dict(tree, type, how, depth);
    case TypeKind::object:
      return fit_object(tree, type.definition(), how, depth);
    case TypeKind::enumeration: {
      const bool is_exact = tree.kind == KR_STRUCTURE_OBJECT;
      const bool may_fit =
          is_exact ? !names_another_class(tree, *type.definition()) : how == Fit::converted;
      return may_fit ? find_member(tree, type.definition()) : std::nullopt;
    }
    default:
      return tree.kind == KR_STRUCTURE_LEAF ? fit_leaf(tree.value, type.kind(), how) : std::nullopt;
  }
}

ArgumentReader::Maybe ArgumentReader::fit_leaf(const kr_value& value, TypeKind kind, Fit how) {
  const auto exactly = [&](kr_kind wanted) {
    return value.kind == wanted ? Maybe(Datum::from(value)) : std::nullopt;
  };
  const bool is_integral =
      how == Fit::converted && (value.kind == KR_KIND_INT || value.kind == KR_KIND_BOOL);
  switch (kind) {
    case TypeKind::none:
      return exactly(KR_KIND_NONE);
    case TypeKind::boolean:
      return exactly(KR_KIND_BOOL);
    case TypeKind::integer:
      return is_integral ? Datum(value.as.integer)
                         : exactly(value.kind == KR_KIND_DTYPE ? KR_KIND_DTYPE : KR_KIND_INT);
    case TypeKind::real:
      return is_integral ? Datum(static_cast<double>(value.as.integer)) : exactly(KR_KIND_FLOAT);
    case TypeKind::number:
      return is_integral ? Datum(value.as.integer)
                         : exactly(value.kind == KR_KIND_INT ? KR_KIND_INT : KR_KIND_FLOAT);
    case TypeKind::string:
      return exactly(KR_KIND_STRING);
    case TypeKind::device:
      return how == Fit::converted && value.kind == KR_KIND_STRING
                 ? Datum(Device(std::string(unbox<std::string_view>(value))))
                 : exactly(KR_KIND_DEVICE);
    case TypeKind::tensor:
      return value.kind == KR_KIND_TENSOR && value.as.tensor != nullptr
                 ? Maybe(move(unbox<Tensor>(value)))
                 : std::nullopt;
    default:
      return std::nullopt;
  }
}

ArgumentReader::Maybe ArgumentReader::fit_any(const kr_tree& tree, size_t depth) {
  const script::Type any = TypeKind::any;
  if (tree.kind == KR_STRUCTURE_DICT) {
    return fit_dict(tree, script::Type::dict(any, any), Fit::converted, depth);
  }
  if (tree.kind == KR_STRUCTURE_LEAF && !is_list_kind(tree.value.kind)) {
    return tree.value.kind == KR_KIND_TENSOR ? fit_leaf(tree.value, TypeKind::tensor, Fit::exact)
                                             : Datum::from(tree.value);
  }
  Maybe list = fit_sequence(tree, script::Type::list(any), Fit::converted, depth);
  return list && tree.kind == KR_STRUCTURE_TUPLE ? Datum::new_tuple(list->list()) : list;
}

ArgumentReader::Maybe ArgumentReader::fit_union(const kr_tree& tree, const script::Type& type,
                                                Fit how, size_t depth) {
  for (const Fit attempt : {Fit::exact, Fit::converted}) {
    for (const script::Type& alternative : type.parts()) {
      if (Maybe datum =
              attempt <= how ? fit_kind(tree, alternative, attempt, depth) : std::nullopt) {
        return datum;
      }
    }
  }
  return std::nullopt;
}

ArgumentReader::Maybe ArgumentReader::fit_sequence(const kr_tree& tree, const script::Type& type,
                                                   Fit how, size_t depth) {
  const bool is_list = type.is(TypeKind::list);
  const auto members = members_of(tree);
  if (!members || (!is_list && members->size() != type.parts().size()) ||
      (how == Fit::exact && is_list == (tree.kind == KR_STRUCTURE_TUPLE))) {
    return std::nullopt;
  }
  Data items;
  items.reserve(members->size());
  for (const kr_tree& member : *members) {
    Maybe item = fit(member, type.part(is_list ? 0 : items.size()), how, depth + 1);
    if (!item) {
      return std::nullopt;
    }
    items.push_back(std::move(*item));
  }
  return is_list ? Datum::new_list(std::move(items))
                 : Datum::new_tuple(std::move(items), type.definition());
}

ArgumentReader::Maybe ArgumentReader::fit_dict(const kr_tree& tree, const script::Type& type,
                                               Fit how, size_t depth) {
  const auto entries = entries_of(tree);
  if (!entries || (how == Fit::exact && tree.kind != KR_STRUCTURE_DICT)) {
    return std::nullopt;
  }
  Datum dict = Datum::new_dict();
  for (const kr_tree& entry : *entries) {
    const Maybe key = fit(leaf_of(entry.key), type.part(0), how, depth + 1);
    Maybe value = key ? fit(entry, type.part(1), how, depth + 1) : std::nullopt;
    if (!key || !value) {
      return std::nullopt;
    }
    dict.dict().set(*key, std::move(*value));
  }
  return dict;
}

ArgumentReader::Maybe ArgumentReader::fit_object(const kr_tree& tree,
                                                 const script::ClassPtr& definition, Fit how,
                                                 size_t depth) {
  const std::vector<script::Field>& fields = definition->fields;
  const auto in_order =
      how == Fit::converted && tree.kind == KR_STRUCTURE_LEAF ? members_of(tree) : std::nullopt;
  if (in_order ? in_order->size() != fields.size()
               : tree.kind != KR_STRUCTURE_OBJECT || names_another_class(tree, *definition)) {
    return std::nullopt;
  }
  Data slots;
  slots.reserve(fields.size());
  for (const script::Field& field : fields) {
    const kr_tree* given = in_order ? &(*in_order)[slots.size()] : child_named(tree, field.name);
    Maybe slot = given != nullptr ? fit(*given, field.type, how, depth + 1) : std::nullopt;
    if (!slot) {
      return std::nullopt;
    }
    slots.push_back(std::move(*slot));
  }
  return Datum::new_object(definition, std::move(slots));
}

}  // namespace keyrail::model
