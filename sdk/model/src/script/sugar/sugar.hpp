// What an expression stands for while it is compiled.
//
// Note [Sugared values]
// A name in a script may be a tensor, but also a module list, a Python module, a class or a range.
// Each is a Sugar, which answers for itself what it means to call it, index it, iterate over it,
// ask for its attributes or make a value of it, and adds the nodes that this takes. The lowering
// knows only this interface. What a kind does not answer is an error at the builder's place.
#pragma once

#include "script/lowering/unit.hpp"

namespace keyrail::script {

class Sugar;
using SugarPtr = std::shared_ptr<const Sugar>;
using Sugars = std::vector<SugarPtr>;

struct Argument {
  SugarPtr sugar;
  /// Empty for one given by position. Those come first.
  std::string_view keyword = {};
};

struct Call {
  /// Each argument as a value.
  Actuals actuals(Builder& builder) const;
  /// The arguments, which must be positional and this many.
  Sugars positional(Builder& builder, std::string_view callee, size_t least, size_t most) const;

  std::vector<Argument> arguments = {};
  /// The type that the result is annotated with.
  std::optional<Type> expected = {};
};

struct Iteration {
  /// The items of a loop that is unrolled. Without them, it runs over `length` indices.
  std::optional<Sugars> unrolled = {};
  Term length = {};
  std::function<SugarPtr(Builder&, const Term& index)> item = {};
};

class Sugar : public std::enable_shared_from_this<Sugar> {
 public:
  virtual ~Sugar() = default;

  /// For messages: "a value of type int", "the function relu".
  virtual std::string describe() const = 0;
  /// The dotted name of a built-in or a class. Empty for others.
  virtual std::string_view name() const { return {}; }
  /// If it is a value of the graph already.
  virtual const Term* term() const { return nullptr; }
  /// Whether it holds no value of the graph, and so means the same in any block or function.
  virtual bool is_static() const { return false; }

  virtual Term value(Builder& builder) const;
  virtual Annotation annotation(Builder& builder) const;
  /// NULL if it has none.
  virtual SugarPtr find_attribute(Builder& builder, std::string_view name) const;
  virtual bool has_attribute(Builder& builder, std::string_view name) const;
  virtual void set_attribute(Builder& builder, std::string_view name, const Term& value) const;
  virtual SugarPtr call(Builder& builder, const Call& call) const;
  /// The type that the next argument of `so_far` should have, where only that can tell a literal's.
  virtual std::optional<Type> expects(Builder& builder, const Call& so_far) const;
  virtual SugarPtr item(Builder& builder, const Sugar& index,
                        const std::optional<Type>& expected) const;
  virtual void set_item(Builder& builder, const Sugar& index, const Term& value) const;
  virtual Iteration iterate(Builder& builder) const;
  /// `item in self`.
  virtual Term contains(Builder& builder, const Term& item) const;
  /// Begins a `with`, and gives what `as` names and what ends it. The latter may be empty.
  virtual std::pair<SugarPtr, std::function<void(Builder&)>> enter(Builder& builder) const;

  /// Fails if it has none.
  SugarPtr attribute(Builder& builder, std::string_view name) const;
  /// Of a tuple, or anything else whose items are known while compiling.
  Sugars static_items(Builder& builder) const;
};

/// A sugar that can only be called.
SugarPtr callable_sugar(std::string description,
                        std::function<SugarPtr(Builder&, const Call&)> body);

// values.cpp
SugarPtr sugar_of(Term term);

/// The base of the sugars that are values.
class ValueSugar : public Sugar {
 public:
  explicit ValueSugar(Term term) : term_(std::move(term)) {}

  std::string describe() const override { return text("a value of type ", term_.type); }
  const Term* term() const override { return &term_; }
  Term value(Builder& /*builder*/) const override { return term_; }

 protected:
  Term term_;
};

// host_objects.cpp

/// The one place where a host's object becomes a sugar.
SugarPtr sugar_of(Builder& builder, const HostObject& object);
/// A function that was found in `owner`. `receiver` is empty if it was found through the class.
SugarPtr method_sugar(const HostObject& function, const ClassPtr& owner,
                      const std::optional<Term>& receiver);
/// A name that is not a local variable. NULL if there is none.
SugarPtr find_global(Builder& builder, std::string_view name);
/// Adds the `raise` of an exception class, or of one that was called.
void raise_exception(Builder& builder, const Sugar& exception);

// objects.cpp

/// An instance of a class, a module or an interface.
SugarPtr object_sugar(Term term);
SugarPtr class_sugar(HostHandle handle, std::string name);

}  // namespace keyrail::script
