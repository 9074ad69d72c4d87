// The host's functions, exceptions and other objects.
#include "known_names.hpp"
#include "script/lowering/calls.hpp"
#include "sequences.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

class Function : public Sugar {
 public:
  explicit Function(HostObject function, ClassPtr owner = {}, std::optional<Term> receiver = {})
      : function_(std::move(function)), owner_(std::move(owner)), receiver_(std::move(receiver)) {}

  std::string describe() const override {
    return text(owner_ ? "the method " : "the function ", printable(function_.name));
  }
  bool is_static() const override { return !receiver_; }

  SugarPtr call(Builder& builder, const Call& call) const override {
    const HostFunction& source = calling(
        builder.at, last_name(function_.name), [&]() -> auto& {
          return builder.unit.source_of(function_.handle);
        });
    // An unused function is never given its arguments, so they need not be values.
    Actuals actuals = source.mark == FunctionMark::unused ? Actuals() : call.actuals(builder);
    if (receiver_ && !source.is_static && !source.is_class_method) {
      actuals.insert(actuals.begin(), {*receiver_});
    }
    return sugar_of(call_function(builder, function_, owner_, actuals));
  }

 private:
  HostObject function_;
  ClassPtr owner_;
  std::optional<Term> receiver_;
};

class BooleanDispatch : public Sugar {
 public:
  explicit BooleanDispatch(HostObject object) : object_(std::move(object)) {}

  std::string describe() const override { return text("the function ", printable(object_.name)); }
  bool is_static() const override { return true; }

  SugarPtr call(Builder& builder, const Call& call) const override {
    const HostObject& flag = object_.items.at(2);
    std::optional<Datum> choice = Datum::from(flag.value.raw());
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const Argument& argument = call.arguments[i];
      if (argument.keyword.empty() ? i == flag.handle : argument.keyword == flag.key) {
        choice = builder.known(argument.sugar->value(builder));
      }
    }
    if (!choice || !choice->is(Kind::boolean)) {
      builder.fail("the argument '", flag.key, "' of ", printable(last_name(object_.name)),
                   " decides the type of its result, so it must be a constant bool");
    }
    return sugar_of(builder, object_.items[choice->boolean() ? 1 : 0])->call(builder, call);
  }

 private:
  HostObject object_;
};

// The class or, once it has a message, an instance.
class Exception : public Sugar {
 public:
  explicit Exception(std::string name, std::optional<Term> message = {})
      : name_(std::move(name)), message_(std::move(message)) {}

  std::string describe() const override { return text("the exception ", printable(name_)); }
  bool is_static() const override { return !message_; }

  SugarPtr call(Builder& builder, const Call& call) const override {
    if (message_) {
      return Sugar::call(builder, call);
    }
    const Sugars given = call.positional(builder, last_name(name_), 0, SIZE_MAX);
    if (given.empty()) {
      return shared_from_this();
    }
    const Term what = (given.size() == 1 ? given[0] : tuple_sugar(builder, given))->value(builder);
    return std::make_shared<Exception>(
        name_, what.is(TypeKind::string) ? what : apply(builder, "aten::str", {what}));
  }

  void raise(Builder& builder) const {
    builder.exit(NodeKind::raise, {message_ ? *message_ : builder.constant("")}, name_);
  }

 private:
  std::string name_;
  std::optional<Term> message_;
};

// It may be named, and given to `isinstance` or `is`. Any other use is the same error.
class Opaque : public Sugar {
 public:
  explicit Opaque(std::string description) : description_(std::move(description)) {}

  std::string describe() const override { return printable(description_); }
  std::string_view name() const override { return description_; }
  bool is_static() const override { return true; }

  Term value(Builder& builder) const override { refuse(builder); }
  SugarPtr find_attribute(Builder& builder, std::string_view /*name*/) const override {
    refuse(builder);
  }
  SugarPtr call(Builder& builder, const Call& /*call*/) const override { refuse(builder); }
  SugarPtr item(Builder& builder, const Sugar& /*index*/,
                const std::optional<Type>& /*expected*/) const override {
    refuse(builder);
  }
  Iteration iterate(Builder& builder) const override { refuse(builder); }
  Term contains(Builder& builder, const Term& /*item*/) const override { refuse(builder); }

 private:
  [[noreturn]] void refuse(Builder& builder) const {
    builder.fail("a script cannot use this, which is ", describe(),
                 ". Pass it in as an argument, or make it a constant");
  }

  std::string description_;
};

Sugars each_sugar(Builder& builder, std::span<const HostObject> objects) {
  Sugars sugars(objects.size());
  std::ranges::transform(objects, sugars.begin(),
                         [&](const HostObject& object) { return sugar_of(builder, object); });
  return sugars;
}

}  // namespace

SugarPtr sugar_of(Builder& builder, const HostObject& object) {
  const Unit::Level level(builder.unit, builder.at);
  const bool is_definition = object.kind == HostKind::function || object.kind == HostKind::type;
  if (is_definition && is_known_name(object.name)) {
    return named_sugar(object.name);
  }
  switch (object.kind) {
    case HostKind::constant: {
      Term term = builder.constant(Datum::from(object.value.raw()), type_of(object.value.raw()));
      term.is_dtype = object.value.kind() == KR_KIND_DTYPE;
      return sugar_of(std::move(term));
    }
    case HostKind::expression: {
      const TypedDatum constant = builder.unit.constant(object);
      return sugar_of(builder.constant(constant.datum, constant.type));
    }
    case HostKind::tuple:
      return tuple_sugar(builder, each_sugar(builder, object.items));
    case HostKind::builtin:
      return named_sugar(object.name);
    case HostKind::name_space:
      return named_sugar(object.name, object.handle);
    case HostKind::generic: {
      const SugarPtr index = std::make_shared<SequenceSugar>(
          "a tuple", each_sugar(builder, std::span(object.items).subspan(1)));
      return sugar_of(builder, object.items.at(0))->item(builder, *index, {});
    }
    case HostKind::function:
      return std::make_shared<Function>(object);
    case HostKind::boolean_dispatch:
      return std::make_shared<BooleanDispatch>(object);
    case HostKind::type:
      return class_sugar(object.handle, object.name);
    case HostKind::exception:
      return std::make_shared<Exception>(object.name);
    case HostKind::enum_member:
      return sugar_of(builder, object.items.at(0))->attribute(builder, object.name);
    case HostKind::property:
      return std::make_shared<Opaque>("a property");
    default:
      return std::make_shared<Opaque>(object.name);
  }
}

SugarPtr method_sugar(const HostObject& function, const ClassPtr& owner,
                      const std::optional<Term>& receiver) {
  // A module may keep one of PyTorch's functions in an attribute.
  if (is_known_name(function.name) && function.name.starts_with("torch.functional.")) {
    return named_sugar(function.name);
  }
  return std::make_shared<Function>(function, owner,
                                    receiver ? std::optional(receiver->shared()) : std::nullopt);
}

SugarPtr find_global(Builder& builder, std::string_view name) {
  // Python's own BroadcastingList2 is a stand-in that has lost the number.
  const std::optional<HostObject> object = name.starts_with("BroadcastingList")
                                               ? std::nullopt
                                               : builder.unit.host().global(builder.scope, name);
  return object ? sugar_of(builder, *object) : predefined(builder, name);
}

void raise_exception(Builder& builder, const Sugar& exception) {
  const auto* known = dynamic_cast<const Exception*>(&exception);
  if (known == nullptr) {
    builder.fail("only an exception can be raised, not ", exception.describe());
  }
  known->raise(builder);
}

}  // namespace keyrail::script
