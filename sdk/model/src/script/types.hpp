// The static types of the script language.
#pragma once

#include <keyrail/value.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace keyrail::script {

/// Types, and values that are printed, compared, copied or saved, nest at most this deep.
inline constexpr size_t max_nesting = 200;
/// The most parts that a type may have when it is written out. A class is one part.
inline constexpr size_t max_type_parts = 100'000;

enum class TypeKind {
  any,
  none,
  boolean,
  /// Dtypes, layouts and memory formats are ints too, numbered as in PyTorch.
  integer,
  real,
  /// An int or a float: a schema's Scalar.
  number,
  string,
  tensor,
  device,
  stream,
  event,
  list,
  dict,
  /// A named tuple also has a Class.
  tuple,
  /// Two or more alternatives. Optional[T] is Union[T, None].
  either,
  /// Forked work runs at once, so at run time a Future[T] is its T.
  future,
  /// An instance of a class or a module.
  object,
  enumeration,
  interface,
  /// Stands for any one type in a built-in's signature. AnyEnum and AnyTuple take only that kind.
  variable,
};

struct Class;
using ClassPtr = std::shared_ptr<const Class>;

/// Immutable, and cheap to copy. Types with a Class are equal if they have the same one.
class Type {
 public:
  /// For a kind with no parts, so that a TypeKind can stand for its Type.
  Type(TypeKind kind = TypeKind::any) : kind_(kind) {}

  static Type list(Type item);
  static Type dict(Type key, Type value);
  static Type tuple(std::vector<Type> items);
  static Type future(Type item);
  static Type optional(Type item);
  /// Flattened, with no alternative that another covers. If one is left, it is the result.
  static Type either(const std::vector<Type>& alternatives);
  /// A named tuple's fields must be complete. Those of other classes may still grow.
  static Type of(ClassPtr definition);
  static Type variable(std::string name);
  /// Any type with no Class. Fails unless the kind has that many parts.
  static Type with_parts(TypeKind kind, std::vector<Type> parts);

  TypeKind kind() const { return kind_; }
  bool is(TypeKind kind) const { return kind_ == kind; }
  /// A list's or a future's item, a dict's key and value, a tuple's items, a union's alternatives.
  std::span<const Type> parts() const;
  const Type& part(size_t index) const { return parts()[index]; }
  /// Empty unless it is an object, an enumeration, an interface or a named tuple.
  const ClassPtr& definition() const;
  /// Of a variable.
  const std::string& name() const;
  /// Whether it is a union that holds None.
  bool is_optional() const;

  friend bool operator==(const Type& left, const Type& right);

 private:
  struct Detail;
  static Type make(TypeKind kind, Detail detail);

  TypeKind kind_;
  std::shared_ptr<const Detail> detail_;
};

struct Field {
  enum class Role { attribute, parameter, buffer };

  std::string name;
  Type type;
  Role role = Role::attribute;
};

/// What a run needs to know of a class. Its methods are in the Program.
struct Class {
  enum class Kind { plain, module, named_tuple, enumeration, interface };

  struct Member {
    std::string name;
    /// An int, a float or a string.
    Value value;
  };

  std::optional<size_t> find_field(std::string_view field) const;

  Kind kind = Kind::plain;
  /// Qualified: "__torch__.torch.nn.modules.linear.Linear". Need not be unique.
  std::string name = {};
  /// An instance has a slot for each. Those of an enumeration are "name", then "value".
  std::vector<Field> fields = {};
  /// Of an enumeration.
  std::vector<Member> members = {};
};

/// Whether a class, a module or an interface has the methods of an interface. Only the compiler
/// knows their signatures. Where none is given, the answer is yes.
using Conformance = std::function<bool(const ClassPtr& candidate, const ClassPtr& interface)>;

/// Lists and dicts are invariant. A named tuple is a subtype of the plain tuple of its fields.
bool is_subtype(const Type& sub, const Type& super, const Conformance& conforms = {});

/// The type of a variable that is `a` on one path and `b` on another: the wider of the two, an
/// Optional where one is None, or a tuple unified item by item. Nothing if there is none.
std::optional<Type> unify(const Type& a, const Type& b, const Conformance& conforms = {});

/// The part of `type` that is not a subtype of `removed`, or nothing if none is left.
std::optional<Type> without(const Type& type, const Type& removed);

/// What each type variable stands for.
using Bindings = std::map<std::string, Type>;

/// Whether `actual` may be passed for `formal`. Binds the variables that are not bound yet.
bool match(const Type& formal, const Type& actual, Bindings& bindings,
           const Conformance& conforms = {});
/// A variable that is not bound becomes Tensor, as the items of an empty list do.
Type substitute(const Type& type, const Bindings& bindings);

/// "int", "List" or "Union". Empty for the kinds with a Class, and for a variable.
std::string_view name_of(TypeKind kind);
std::optional<TypeKind> find_type_kind(std::string_view name);

/// As an annotation: "Optional[List[int]]".
std::string to_text(const Type& type);
void append(std::string& out, const std::same_as<Type> auto& type) { out += to_text(type); }

/// The kind in which a host sees such a value, or KR_KIND_NONE if there is no one kind.
kr_kind kind_of(const Type& type);
/// The type of a constant. An empty KR_KIND_LIST is a List[Tensor].
Type type_of(const kr_value& constant);

}  // namespace keyrail::script
