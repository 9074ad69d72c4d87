#include "inheritance.hpp"

#include "script/lowering/calls.hpp"

namespace keyrail::script {
namespace {

// The classes that come after `base` among those of the receiver.
class Inherited : public Sugar {
 public:
  Inherited(Term receiver, std::string base)
      : receiver_(std::move(receiver)), base_(std::move(base)) {}

  std::string describe() const override { return text("what ", printable(base_), " inherits"); }

  SugarPtr find_attribute(Builder& builder, std::string_view name) const override {
    const ClassPtr& owner = receiver_.type.definition();
    const std::optional<HostObject> member = builder.unit.member(owner, text(base_, ".", name));
    if (!member) {
      return name == "__init__" ? callable_sugar("object.__init__", construct_nothing) : nullptr;
    }
    if (member->kind == HostKind::property) {
      return sugar_of(call_function(builder, member->items.at(0), owner, {{receiver_}}));
    }
    return member->kind == HostKind::function ? method_sugar(*member, owner, receiver_)
                                              : sugar_of(builder, *member);
  }

 private:
  static SugarPtr construct_nothing(Builder& builder, const Call& call) {
    call.positional(builder, "object.__init__", 0, 0);
    return sugar_of(builder.constant(Datum()));
  }

  Term receiver_;
  std::string base_;
};

}  // namespace

SugarPtr super_sugar(const Term& receiver) {
  return callable_sugar("super", [own = receiver.shared()](Builder& builder, const Call& call) {
    const Sugars given = call.positional(builder, "super", 0, 2);
    // Python gives this name to the class around any method that mentions `super`.
    const SugarPtr base = given.empty() ? find_global(builder, "__class__") : given[0];
    const Term* object = given.size() == 2 ? given[1]->term() : &own;
    if (!base || base->name().empty() || given.size() == 1 || object == nullptr ||
        !object->is(TypeKind::object)) {
      builder.fail("super() takes a class and an object, or nothing inside a class's body");
    }
    return std::make_shared<Inherited>(object->shared(), std::string(base->name()));
  });
}

}  // namespace keyrail::script
