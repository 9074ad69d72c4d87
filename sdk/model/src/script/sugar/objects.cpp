// Instances of classes, modules and interfaces, and the classes themselves.
#include "module_views.hpp"
#include "script/lowering/calls.hpp"
#include "sequences.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

class Object : public ValueSugar {
 public:
  using ValueSugar::ValueSugar;

  std::string describe() const override {
    return is_module() ? text("the module ", term_.type) : ValueSugar::describe();
  }

  SugarPtr find_attribute(Builder& builder, std::string_view name) const override {
    if (const std::optional<size_t> field = owner()->find_field(name)) {
      return sugar_of(builder.slot(term_, *field));
    }
    // An archive has a method of a view's name only if its author wrote one.
    if (is_module() && !builder.is_archived) {
      if (SugarPtr view = view_sugar(builder, term_, name)) {
        return view;
      }
    }
    const std::optional<HostObject> member = builder.unit.member(owner(), name);
    if (!member) {
      return nullptr;
    }
    if (member->kind == HostKind::property) {
      return sugar_of(call_function(builder, member->items.at(0), owner(), {{term_}}));
    }
    return member->kind == HostKind::function ? method_sugar(*member, owner(), term_)
                                              : sugar_of(builder, *member);
  }

  bool has_attribute(Builder& builder, std::string_view name) const override {
    return owner()->find_field(name) || builder.unit.member(owner(), name);
  }

  void set_attribute(Builder& builder, std::string_view name, const Term& value) const override {
    std::optional<size_t> field = owner()->find_field(name);
    if (!field) {
      const std::optional<HostObject> member = builder.unit.member(owner(), name);
      if (member && member->kind == HostKind::property && member->items.size() > 1) {
        call_function(builder, member->items[1], owner(), {{term_}, {value}});
        return;
      }
      field = add_field(builder, name, value.type, member);
    }
    const Type type = owner()->fields[*field].type;
    if (type.is(TypeKind::object) && type.definition()->kind == Class::Kind::module &&
        builder.constructing == nullptr && !builder.is_archived) {
      builder.fail("the submodule '", printable(name), "' cannot be replaced");
    }
    const std::string what = text("the attribute '", name, "'");
    if (!builder.is_archived && conversion_cost(builder, value, type) >= narrowing_cost) {
      builder.fail(what, " must be ", type, ", not ", value.type);
    }
    const Term converted = convert(builder, value, type, what);
    Node node = builder.node(NodeKind::set, {term_, converted}, name);
    node.index = static_cast<uint32_t>(*field);
    builder.add(std::move(node));
  }

  SugarPtr call(Builder& builder, const Call& call) const override {
    const ClassInfo& info = *builder.unit.find_info(owner());
    if (is_module() || info.described.kind == HostTypeKind::module_interface) {
      return sugar_of(call_module(builder, term_, call.actuals(builder)));
    }
    const auto result = call_if_defined(builder, term_, "__call__", call.actuals(builder));
    return result ? sugar_of(*result) : Sugar::call(builder, call);
  }

  SugarPtr item(Builder& builder, const Sugar& index,
                const std::optional<Type>& expected) const override {
    if (const SugarPtr container = container_sugar(builder, term_)) {
      return container->item(builder, index, expected);
    }
    const auto result = call_if_defined(builder, term_, "__getitem__", {{index.value(builder)}});
    return result ? sugar_of(*result) : Sugar::item(builder, index, expected);
  }

  void set_item(Builder& builder, const Sugar& index, const Term& value) const override {
    if (container_sugar(builder, term_) ||
        !call_if_defined(builder, term_, "__setitem__", {{index.value(builder)}, {value}})) {
      Sugar::set_item(builder, index, value);
    }
  }

  Iteration iterate(Builder& builder) const override {
    const SugarPtr container = container_sugar(builder, term_);
    return container ? container->iterate(builder) : Sugar::iterate(builder);
  }

  Term contains(Builder& builder, const Term& item) const override {
    if (const SugarPtr container = container_sugar(builder, term_)) {
      return container->contains(builder, item);
    }
    const std::optional<Term> result = call_if_defined(builder, term_, "__contains__", {{item}});
    return result ? truth(builder, *result) : Sugar::contains(builder, item);
  }

  std::pair<SugarPtr, std::function<void(Builder&)>> enter(Builder& builder) const override {
    if (!has_attribute(builder, "__enter__") || !has_attribute(builder, "__exit__")) {
      builder.fail(describe(), " needs __enter__ and __exit__ to be used in a with statement");
    }
    const auto leave = [object = term_](Builder& inside) {
      const SugarPtr none = sugar_of(inside.constant(Datum()));
      Object(object).attribute(inside, "__exit__")->call(inside, {{{none}, {none}, {none}}});
    };
    return {attribute(builder, "__enter__")->call(builder, {}), leave};
  }

 private:
  const ClassPtr& owner() const { return term_.type.definition(); }
  bool is_module() const { return owner()->kind == Class::Kind::module; }

  size_t add_field(Builder& builder, std::string_view name, const Type& type,
                   const std::optional<HostObject>& member) const {
    const bool is_new = builder.constructing == owner().get();
    if (member && (!is_new || member->kind == HostKind::property)) {
      const bool was_left_out = member->kind == HostKind::opaque;
      builder.fail("'", printable(name), "' of ", describe(), " cannot be assigned: it is ",
                   was_left_out ? member->name : "a constant, a method or a read-only property");
    }
    if (!is_new) {
      builder.fail(describe(), " has no attribute '", printable(name),
                   "', and only __init__ can add one");
    }
    if (builder.depth() > 1) {
      builder.fail("the first assignment to the attribute '", name,
                   "' cannot be inside an if, a loop or a with");
    }
    builder.unit.require_complete(type);
    builder.constructing->fields.push_back({std::string(name), type});
    return owner()->fields.size() - 1;
  }
};

// It is described only when it is used, so `isinstance` can name a class that does not compile.
class ClassSugar : public Sugar {
 public:
  ClassSugar(HostHandle handle, std::string name) : handle_(handle), name_(std::move(name)) {}

  std::string describe() const override { return text("the class ", printable(name_)); }
  std::string_view name() const override { return name_; }
  bool is_static() const override { return true; }

  Annotation annotation(Builder& builder) const override {
    const ClassInfo& known = info(builder);
    if (known.is_open && known.definition->kind == Class::Kind::named_tuple) {
      builder.fail(describe(), " cannot hold an instance of itself");
    }
    return {Type::of(known.definition)};
  }

  SugarPtr find_attribute(Builder& builder, std::string_view name) const override {
    const ClassPtr definition = info(builder).definition;
    for (const Class::Member& member : definition->members) {
      if (member.name == name) {
        return sugar_of(enum_member(builder, definition, member));
      }
    }
    if (name == "__new__" && definition->kind == Class::Kind::plain) {
      return callable_sugar("__new__", [definition](Builder& inside, const Call& /*call*/) {
        return sugar_of(inside.add(inside.node(NodeKind::object, {}), Type::of(definition)));
      });
    }
    const std::optional<HostObject> member = builder.unit.member(definition, name);
    if (!member) {
      return nullptr;
    }
    return member->kind == HostKind::function ? method_sugar(*member, definition, std::nullopt)
                                              : sugar_of(builder, *member);
  }

  SugarPtr call(Builder& builder, const Call& call) const override {
    const ClassInfo& known = info(builder);
    if (known.definition->kind == Class::Kind::named_tuple) {
      return sugar_of(named_tuple(builder, known, call.actuals(builder)));
    }
    if (known.definition->kind != Class::Kind::plain) {
      builder.fail("a script cannot make an instance of ", printable(name_),
                   known.is_module() ? ": make it in __init__, as an attribute" : "");
    }
    const Term object = builder.add(builder.node(NodeKind::object, {}), Type::of(known.definition));
    const std::optional<Term> result =
        call_if_defined(builder, object, "__init__", call.actuals(builder));
    if (!result) {
      call.positional(builder, last_name(name_), 0, 0);
    }
    return sugar_of(object);
  }

  Iteration iterate(Builder& builder) const override {
    const ClassPtr definition = info(builder).definition;
    if (definition->kind != Class::Kind::enumeration) {
      return Sugar::iterate(builder);
    }
    Terms members;
    for (const Class::Member& member : definition->members) {
      members.push_back(enum_member(builder, definition, member));
    }
    return sugar_of(builder.list(std::move(members), Type::of(definition)))->iterate(builder);
  }

 private:
  ClassInfo& info(Builder& builder) const {
    return calling(builder.at, last_name(name_),
                   [&]() -> ClassInfo& { return builder.unit.class_of(handle_); });
  }

  static Term enum_member(Builder& builder, const ClassPtr& definition,
                          const Class::Member& member) {
    const Terms fields{builder.constant(member.name),
                       builder.constant(Datum::from(member.value.raw()))};
    return builder.add(builder.node(NodeKind::object, fields), Type::of(definition));
  }

  Term named_tuple(Builder& builder, const ClassInfo& known, const Actuals& actuals) const {
    const std::vector<HostObject>& defaults = known.described.constants;
    Formals formals;
    std::vector<Parameter> parameters;
    for (const Field& field : known.definition->fields) {
      const auto given = std::ranges::find(defaults, field.name, &HostObject::key);
      formals.each.push_back({field.name, field.type, given != defaults.end()});
      parameters.push_back({field.name, field.type});
      if (given != defaults.end()) {
        parameters.back().default_value =
            builder.unit.constant(*given, Annotation{field.type}, builder.at).datum;
      }
    }
    Terms items = complete_arguments(builder, last_name(name_), formals, parameters, actuals);
    return builder.tuple(std::move(items), known.definition).shared();
  }

  HostHandle handle_;
  std::string name_;
};

}  // namespace

SugarPtr object_sugar(Term term) { return std::make_shared<Object>(std::move(term)); }

SugarPtr class_sugar(HostHandle handle, std::string name) {
  return std::make_shared<ClassSugar>(handle, std::move(name));
}

}  // namespace keyrail::script
