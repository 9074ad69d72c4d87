#include "sugar.hpp"

namespace keyrail::script {
namespace {

class CallableSugar : public Sugar {
 public:
  CallableSugar(std::string description, std::function<SugarPtr(Builder&, const Call&)> body)
      : description_(std::move(description)), body_(std::move(body)) {}

  std::string describe() const override { return description_; }
  SugarPtr call(Builder& builder, const Call& call) const override { return body_(builder, call); }

 private:
  std::string description_;
  std::function<SugarPtr(Builder&, const Call&)> body_;
};

}  // namespace

Actuals Call::actuals(Builder& builder) const {
  Actuals all;
  all.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    all.push_back({argument.sugar->value(builder), argument.keyword});
  }
  return all;
}

Sugars Call::positional(Builder& builder, std::string_view callee, size_t least,
                        size_t most) const {
  Sugars all;
  for (const Argument& argument : arguments) {
    if (!argument.keyword.empty()) {
      builder.fail(callee, "() takes no argument '", argument.keyword, "' in a script");
    }
    all.push_back(argument.sugar);
  }
  if (all.size() < least || all.size() > most) {
    const std::string bound =
        all.size() < least ? text("at least ", least) : text("at most ", most);
    builder.fail(callee, "() takes ", least == most ? text(least) : bound,
                 (all.size() < least ? least : most) == 1 ? " argument" : " arguments",
                 " in a script, not ", all.size());
  }
  return all;
}

Term Sugar::value(Builder& builder) const {
  builder.fail(describe(), " cannot be used as a value");
}

Annotation Sugar::annotation(Builder& builder) const {
  builder.fail(describe(), " is not a type of the script language");
}

SugarPtr Sugar::find_attribute(Builder& /*builder*/, std::string_view /*name*/) const { return {}; }

bool Sugar::has_attribute(Builder& builder, std::string_view name) const {
  return find_attribute(builder, name) != nullptr;
}

void Sugar::set_attribute(Builder& builder, std::string_view name, const Term& /*value*/) const {
  builder.fail("the attribute '", printable(name), "' of ", describe(), " cannot be assigned");
}

SugarPtr Sugar::call(Builder& builder, const Call& /*call*/) const {
  builder.fail(describe(), " cannot be called");
}

std::optional<Type> Sugar::expects(Builder& /*builder*/, const Call& /*so_far*/) const {
  return std::nullopt;
}

SugarPtr Sugar::item(Builder& builder, const Sugar& /*index*/,
                     const std::optional<Type>& /*expected*/) const {
  builder.fail(describe(), " cannot be indexed");
}

void Sugar::set_item(Builder& builder, const Sugar& /*index*/, const Term& /*value*/) const {
  builder.fail("the items of ", describe(), " cannot be assigned");
}

Iteration Sugar::iterate(Builder& builder) const {
  builder.fail(describe(), " cannot be iterated over");
}

Term Sugar::contains(Builder& builder, const Term& /*item*/) const {
  builder.fail(describe(), " cannot be searched with `in`");
}

std::pair<SugarPtr, std::function<void(Builder&)>> Sugar::enter(Builder& builder) const {
  builder.fail(describe(), " cannot be used in a with statement");
}

SugarPtr Sugar::attribute(Builder& builder, std::string_view name) const {
  SugarPtr found = find_attribute(builder, name);
  if (!found) {
    const bool may_be_none = term() != nullptr && term()->type.is_optional();
    builder.fail(describe(), " has no attribute '", printable(name), "'",
                 may_be_none ? ": put it in a variable, and test that with `is not None`" : "");
  }
  return found;
}

Sugars Sugar::static_items(Builder& builder) const {
  Iteration iteration = iterate(builder);
  if (!iteration.unrolled) {
    builder.fail("the length of ", describe(), " is not known while compiling: use a tuple");
  }
  return std::move(*iteration.unrolled);
}

SugarPtr callable_sugar(std::string description,
                        std::function<SugarPtr(Builder&, const Call&)> body) {
  return std::make_shared<CallableSugar>(std::move(description), std::move(body));
}

}  // namespace keyrail::script
