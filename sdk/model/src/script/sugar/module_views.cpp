#include "module_views.hpp"

#include "script/lowering/calls.hpp"
#include "sequences.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

struct Member {
  std::string name;
  Term term;
};

using Members = std::vector<Member>;

enum class Selection { modules, parameters, buffers };

bool is_selected(Builder& builder, const Field& field, Selection selection) {
  if (selection != Selection::modules) {
    const auto role =
        selection == Selection::buffers ? Field::Role::buffer : Field::Role::parameter;
    return field.role == role && !field.type.is(TypeKind::none);
  }
  const ClassInfo* info = builder.unit.find_info(field.type.definition());
  return info != nullptr &&
         (info->is_module() || info->described.kind == HostTypeKind::module_interface);
}

Members own_members(Builder& builder, const Term& module, Selection selection) {
  Members members;
  const std::vector<Field>& fields = module.type.definition()->fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (is_selected(builder, fields[i], selection)) {
      members.push_back({fields[i].name, builder.slot(module, i)});
    }
  }
  return members;
}

// As torch.nn.Module orders them: a module's own, and then those of each child.
void add_all_members(Builder& builder, const Member& module, Selection selection, Members& all) {
  const auto within = [&](Member member) {
    member.name = module.name.empty() ? member.name : text(module.name, ".", member.name);
    return member;
  };
  if (selection == Selection::modules) {
    all.push_back(module);
  } else {
    std::ranges::transform(own_members(builder, module.term, selection), std::back_inserter(all),
                           within);
  }
  // Modules that share a type can make a tree far larger than its description.
  constexpr size_t max_members = 100'000;
  if (all.size() > max_members) {
    builder.fail("a view of a module can have ", max_members, " members");
  }
  for (const Member& child : own_members(builder, module.term, Selection::modules)) {
    add_all_members(builder, within(child), selection, all);
  }
}

enum class Shape { names, values, pairs };

Sugars sugars_of(Builder& builder, const Members& members, Shape shape) {
  Sugars items;
  items.reserve(members.size());
  for (const Member& member : members) {
    const Term name = builder.constant(member.name);
    items.push_back(sugar_of(shape == Shape::pairs   ? builder.tuple({name, member.term})
                             : shape == Shape::names ? name
                                                     : member.term));
  }
  return items;
}

bool is_keyed(HostTypeKind kind) {
  return kind == HostTypeKind::module_dict || kind == HostTypeKind::parameter_dict;
}

bool holds_parameters(HostTypeKind kind) {
  return kind == HostTypeKind::parameter_list || kind == HostTypeKind::parameter_dict;
}

class Container : public Sugar {
 public:
  Container(HostTypeKind kind, Members members, bool is_sequential)
      : kind_(kind), members_(std::move(members)), is_sequential_(is_sequential) {}

  std::string describe() const override {
    return text(holds_parameters(kind_) ? "a parameter " : "a module ",
                is_keyed(kind_) ? "dict" : "list");
  }

  Iteration iterate(Builder& builder) const override {
    return {.unrolled =
                sugars_of(builder, members_, is_keyed(kind_) ? Shape::names : Shape::values)};
  }

  SugarPtr find_attribute(Builder& /*builder*/, std::string_view name) const override {
    static constexpr std::pair<std::string_view, Shape> views[] = {
        {"keys", Shape::names}, {"values", Shape::values}, {"items", Shape::pairs}};
    for (const auto& [view, shape] : views) {
      if (name == view && is_keyed(kind_)) {
        const auto call = [members = members_, view = view, shape = shape](Builder& inside,
                                                                           const Call& given) {
          given.positional(inside, view, 0, 0);
          return std::make_shared<SequenceSugar>(text("the view ", view, "()"),
                                                 sugars_of(inside, members, shape));
        };
        return callable_sugar(text("the method ", view), call);
      }
    }
    return nullptr;
  }

  SugarPtr item(Builder& builder, const Sugar& index,
                const std::optional<Type>& expected) const override {
    const auto* slice = dynamic_cast<const SliceSugar*>(&index);
    if (slice != nullptr && !is_keyed(kind_)) {
      Members chosen;
      for (const SugarPtr& member : slice->select(builder, static_items(builder))) {
        chosen.push_back({text(chosen.size()), member->value(builder)});
      }
      return std::make_shared<Container>(kind_, std::move(chosen), is_sequential_);
    }
    const Term key = convert(builder, index.value(builder),
                             is_keyed(kind_) ? TypeKind::string : TypeKind::integer,
                             text("an index of ", describe()));
    const std::optional<Datum> fixed = builder.known(key);
    if (!fixed) {
      return sugar_of(look_up(builder, key, expected));
    }
    if (!is_keyed(kind_)) {
      const size_t position = position_of(builder, fixed->integer(), members_.size(), describe());
      return sugar_of(members_[position].term);
    }
    const auto found = std::ranges::find(members_, fixed->string(), &Member::name);
    if (found == members_.end()) {
      builder.fail(describe(), " has no key '", printable(fixed->string()), "'");
    }
    return sugar_of(found->term);
  }

  Term contains(Builder& builder, const Term& item) const override {
    return is_keyed(kind_) ? SequenceSugar("keys", static_items(builder)).contains(builder, item)
                           : Sugar::contains(builder, item);
  }

  // A slice of a Sequential is one too.
  SugarPtr call(Builder& builder, const Call& call) const override {
    if (!is_sequential_) {
      return Sugar::call(builder, call);
    }
    Term passed = call.positional(builder, "a Sequential", 1, 1)[0]->value(builder);
    for (const Member& member : members_) {
      passed = call_module(builder, member.term, {{passed}});
    }
    return sugar_of(passed);
  }

 private:
  Term look_up(Builder& builder, const Term& key, const std::optional<Type>& expected) const {
    if (!holds_parameters(kind_) && !(expected && expected->is(TypeKind::interface))) {
      builder.fail("an index of ", describe(), " must be a constant, unless the result is ",
                   "annotated with an interface that every member fits. A loop over its members, ",
                   "or over enumerate() of them, needs neither");
    }
    const Type type = holds_parameters(kind_) ? TypeKind::tensor : *expected;
    Terms items;
    for (const Member& member : members_) {
      if (is_keyed(kind_)) {
        items.push_back(builder.constant(member.name));
      }
      items.push_back(
          convert(builder, member.term, type, text("the member '", printable(member.name), "'")));
    }
    const Term all = is_keyed(kind_)
                         ? builder.dict(std::move(items), Type::dict(TypeKind::string, type))
                         : builder.list(std::move(items), type);
    return apply(builder, "aten::__getitem__", {all, key});
  }

  HostTypeKind kind_;
  Members members_;
  bool is_sequential_;
};

struct View {
  std::string_view name;
  Selection selection;
  bool is_recursive;
  Shape shape;
};

constexpr View module_views[] = {{"children", Selection::modules, false, Shape::values},
                                 {"named_children", Selection::modules, false, Shape::pairs},
                                 {"modules", Selection::modules, true, Shape::values},
                                 {"named_modules", Selection::modules, true, Shape::pairs},
                                 {"parameters", Selection::parameters, true, Shape::values},
                                 {"named_parameters", Selection::parameters, true, Shape::pairs},
                                 {"buffers", Selection::buffers, true, Shape::values},
                                 {"named_buffers", Selection::buffers, true, Shape::pairs}};

SugarPtr take_view(Builder& builder, const Term& module, const View& view) {
  Members members;
  if (view.is_recursive) {
    add_all_members(builder, {"", module}, view.selection, members);
  } else {
    members = own_members(builder, module, view.selection);
  }
  const auto is_tensor = [](const Member& member) { return member.term.is(TypeKind::tensor); };
  const SequenceSugar items(text("the view ", view.name, "()"),
                            sugars_of(builder, members, view.shape));
  // Tensors are all of one type, so they make a list that any function can take.
  if (view.shape == Shape::values && view.selection != Selection::modules &&
      std::ranges::all_of(members, is_tensor)) {
    return sugar_of(collect(builder, items.iterate(builder)));
  }
  return std::make_shared<SequenceSugar>(items);
}

}  // namespace

SugarPtr container_sugar(Builder& builder, const Term& module) {
  const ClassInfo& info = *builder.unit.find_info(module.type.definition());
  const HostTypeKind kind = info.described.kind;
  if (!info.is_module() || kind == HostTypeKind::module) {
    return nullptr;
  }
  const auto is_sequential = [](std::string_view base) { return last_name(base) == "Sequential"; };
  return std::make_shared<Container>(
      kind,
      own_members(builder, module,
                  holds_parameters(kind) ? Selection::parameters : Selection::modules),
      is_sequential(info.described.name) ||
          std::ranges::any_of(info.described.bases, is_sequential));
}

SugarPtr view_sugar(Builder& builder, const Term& module, std::string_view name) {
  if (const auto* view = std::ranges::find(module_views, name, &View::name);
      view != std::end(module_views)) {
    return callable_sugar(text("the method ", name),
                          [module, view](Builder& inside, const Call& call) {
                            call.positional(inside, view->name, 0, 0);
                            return take_view(inside, module, *view);
                          });
  }
  if (name == "_modules") {
    return std::make_shared<Container>(HostTypeKind::module_dict,
                                       own_members(builder, module, Selection::modules), false);
  }
  const bool is_of_dict = name == "keys" || name == "values" || name == "items";
  const SugarPtr container = is_of_dict ? container_sugar(builder, module) : nullptr;
  return container ? container->find_attribute(builder, name) : nullptr;
}

}  // namespace keyrail::script
