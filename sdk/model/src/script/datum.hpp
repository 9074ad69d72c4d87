// What a graph's variables hold while it runs.
//
// Note [Data]
// A Datum is a kr_value. None, numbers, devices and tensors have the ABI's own kinds, so they reach
// an operator as they are. The other kinds point to a counted object, and copying a Datum shares
// that object, as assignment does in Python. Constness is that of the reference.
#pragma once

#include "types.hpp"

#include <list>
#include <unordered_map>

namespace keyrail::script {

enum class Kind : kr_kind {
  none = KR_KIND_NONE,
  boolean = KR_KIND_BOOL,
  integer = KR_KIND_INT,
  real = KR_KIND_FLOAT,
  device = KR_KIND_DEVICE,
  tensor = KR_KIND_TENSOR,
  string = 64,
  list,
  tuple,
  dict,
  /// An instance of a class or a module, or a member of an enumeration.
  object,
  /// A Resource.
  resource,
};

/// The base of all that a Datum can share.
struct Counted {
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  uint64_t references = 1;
};

/// Something that only built-ins look into, such as a stream.
struct Resource : Counted {
  virtual TypeKind type() const = 0;
};

class Datum;
class Dict;
struct Record;
using Data = std::vector<Datum>;

class Datum {
 public:
  /// None.
  Datum() = default;
  template <class T>
  requires std::is_arithmetic_v<T> Datum(T number) : raw_(Scalar(number).raw()) {}
  Datum(Scalar number) : raw_(number.raw()) {}
  Datum(Device device) : raw_(box(device)) {}
  /// An empty tensor is None.
  Datum(Tensor tensor) : raw_(box(tensor)) { tensor.release(); }
  Datum(std::string string);
  Datum(std::string_view string) : Datum(std::string(string)) {}
  Datum(const char* string) : Datum(std::string(string)) {}

  static Datum new_list(Data items);
  /// `definition` is that of a named tuple.
  static Datum new_tuple(Data items, ClassPtr definition = {});
  static Datum new_dict();
  /// Slots that are left out are None.
  static Datum new_object(ClassPtr definition, Data slots);
  static Datum new_resource(std::unique_ptr<Resource> resource);
  /// A copy. Every kind of list becomes a list, and a dtype its number.
  static Datum from(const kr_value& value);

  Datum(const Datum& other) : raw_(other.raw_) {
    if (is_counted()) {
      kr_add_reference(kind() == Kind::tensor ? &raw_.as.tensor->references
                                              : &counted()->references);
    }
  }
  Datum(Datum&& other) noexcept { take(other); }
  Datum& operator=(const Datum& other) { return *this = Datum(other); }
  Datum& operator=(Datum&& other) noexcept {
    // The old value goes last, since it may own `other`.
    Datum taken(std::move(other));
    const Datum old(std::move(*this));
    take(taken);
    return *this;
  }
  ~Datum() {
    if (is_counted()) {
      drop(raw_.kind, raw_.as.integer);
    }
  }

  Kind kind() const { return static_cast<Kind>(raw_.kind); }
  bool is(Kind expected) const { return kind() == expected; }
  bool is_none() const { return is(Kind::none); }
  /// A bool, an int or a float.
  bool is_number() const { return is(Kind::integer) || is(Kind::real) || is(Kind::boolean); }
  /// Whether `raw` is a value of the ABI.
  bool is_abi_value() const { return raw_.kind <= KR_KIND_TENSOR; }
  const kr_value& raw() const { return raw_; }
  /// The address of what it shares, a tensor included. NULL for the other kinds.
  const void* identity() const { return is_counted() ? raw_.as.string : nullptr; }

  // Each of these fails for another kind.
  bool boolean() const { return expect(Kind::boolean).as.integer != 0; }
  int64_t integer() const { return expect(Kind::integer).as.integer; }
  double real() const { return expect(Kind::real).as.real; }
  Scalar number() const { return Scalar(is_number() ? raw_ : expect(Kind::real)); }
  Device device() const { return expect(Kind::device).as.device; }
  const Tensor& tensor() const { return Tensor::borrow(expect(Kind::tensor).as.tensor); }
  const std::string& string() const;
  Data& list() const;
  /// Of a list or a tuple.
  const Data& items() const;
  /// Of a tuple or an object.
  Record& record() const;
  Dict& dict() const;
  Resource& resource() const { return shared<Resource>(Kind::resource); }

  /// "int", "list" or its class's name, for messages.
  std::string kind_name() const;

 private:
  Datum(Kind kind, Counted* adopted);

  bool is_counted() const { return raw_.kind >= KR_KIND_TENSOR; }
  Counted* counted() const { return reinterpret_cast<Counted*>(raw_.as.integer); }
  // Field by field: copying a whole value just after its fields were stored stalls the processor.
  void take(Datum& other) {
    raw_.as.integer = other.raw_.as.integer;
    raw_.kind = std::exchange(other.raw_.kind, KR_KIND_NONE);
  }
  static void drop(kr_kind kind, int64_t address) noexcept;

  const kr_value& expect(Kind expected) const {
    if (!is(expected)) [[unlikely]] {
      wrong_kind(expected);
    }
    return raw_;
  }
  [[noreturn]] void wrong_kind(Kind expected) const;
  template <class T>
  T& shared(Kind expected) const {
    expect(expected);
    return *static_cast<T*>(counted());
  }

  kr_value raw_{};
};

static_assert(sizeof(Datum) == sizeof(kr_value));

struct String : Counted {
  /// Bytes, as in TorchScript: lengths and indices do not count code points.
  std::string text;
};

/// A list.
struct Sequence : Counted {
  Data items;
};

/// A tuple or an object. An object has an item for each field of its class.
struct Record : Sequence {
  /// Empty for a plain tuple.
  ClassPtr definition;
  /// Of a module: "layer1.0.conv". The sites in its methods report it. See `name_modules`.
  std::string path;
};

/// Keeps its entries in the order in which they were added. A key is None, a number, a string, a
/// device, a member of an enumeration, a tuple of keys or, by identity, a tensor.
class Dict : public Counted {
 public:
  using Entry = std::pair<const Datum, Datum>;

  size_t size() const { return entries_.size(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  /// NULL if there is none.
  Datum* find(const Datum& key);
  void set(const Datum& key, Datum value);
  /// Gives the value that it had.
  std::optional<Datum> remove(const Datum& key);
  void clear();

 private:
  using Index = std::unordered_multimap<size_t, std::list<Entry>::iterator>;
  Index::iterator locate(const Datum& key, size_t hash);

  std::list<Entry> entries_;
  Index by_hash_;
};

inline const std::string& Datum::string() const { return shared<String>(Kind::string).text; }
inline Data& Datum::list() const { return shared<Sequence>(Kind::list).items; }
inline const Data& Datum::items() const {
  return shared<Sequence>(is(Kind::tuple) ? Kind::tuple : Kind::list).items;
}
inline Record& Datum::record() const {
  return shared<Record>(is(Kind::tuple) ? Kind::tuple : Kind::object);
}
inline Dict& Datum::dict() const { return shared<Dict>(Kind::dict); }

/// The most items that a built-in puts in a list, and the most bytes in a string.
inline constexpr size_t max_length = size_t{1} << 28U;

/// Fails past `max_length`.
size_t checked_length(size_t length);
/// For those that walk a value: one more, or a failure past `max_nesting`.
size_t deeper(size_t depth);

/// A copy for the ABI. A list of tensors, ints or floats becomes that kind of list, and any other
/// list or tuple a KR_KIND_LIST. Fails for a dict, an object or a resource.
Value to_value(const Datum& datum);

/// Whether it is a value of that type, through and through. An empty list is one of any item type.
bool is_instance(const Datum& datum, const Type& type);

/// The one element of what an operator such as "aten::lt.Tensor" gives.
bool is_true(const Tensor& left, const char* comparison, const Tensor& right);
/// Python's `==`. Tensors in containers are compared as TorchScript does, by their one element.
bool equal(const Datum& left, const Datum& right);
/// Fails for what cannot be a key.
size_t hash_of(const Datum& key);

/// What `str` and `print` give in TorchScript, but with tensors as Python prints them.
std::string to_text(const Datum& datum);

}  // namespace keyrail::script
