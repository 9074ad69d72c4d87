#include "pickle_heap.hpp"

namespace keyrail::files {
namespace {

using Kind = PickleObject::Kind;

const Value& leaf_of(const PickleObject& object, kr_kind kind) {
  if (object.kind != Kind::leaf || object.value.kind() != kind) {
    fail_pickle("expected a value of type ", kind_name(kind));
  }
  return object.value;
}

class Unfolder {
 public:
  Pickled unfold(const PickleObject& object, size_t depth) {
    if (depth > max_pickle_depth) {
      fail(ErrorKind::format, "the pickle nests deeper than the limit of ", max_pickle_depth);
    }
    size_.add(PickleSize::of(object.value));
    Pickled tree{kind_of(object), object.value, {}, {}};
    for (size_t i = 0; i < object.items.size(); ++i) {
      const bool is_key = object.kind == Kind::dict && i % 2 == 0;
      (is_key ? tree.keys : tree.items).push_back(unfold(*object.items[i], depth + 1));
    }
    return tree;
  }

 private:
  static Pickled::Kind kind_of(const PickleObject& object) {
    switch (object.kind) {
      case Kind::leaf:
      case Kind::device:
        return Pickled::Kind::leaf;
      case Kind::tuple:
        return Pickled::Kind::tuple;
      case Kind::list:
        return Pickled::Kind::list;
      case Kind::dict:
        return Pickled::Kind::dict;
      default:
        fail(ErrorKind::unsupported, "the pickle holds a class, a function or a bare storage");
    }
  }

  PickleSize size_;
};

}  // namespace

void fail_pickle_size() {
  fail(ErrorKind::format, "the pickle is over the limit of ", max_pickle_values, " values or ",
       max_pickle_text, " bytes of strings");
}

PickleSize PickleSize::of(const Value& value) {
  return {.values = value.is_tensor() ? 4 + value.tensor().sizes().size() : 1,
          .text = value.kind() == KR_KIND_STRING ? value.raw().size : 0};
}

void PickleSize::add(PickleSize more) {
  values += more.values;
  text += more.text;
  if (values > max_pickle_values || text > max_pickle_text) {
    fail_pickle_size();
  }
}

const PickleObject& PickleObject::expect(Kind expected) const {
  if (kind != expected) {
    fail_pickle("an object is of the wrong type for its place");
  }
  return *this;
}

int64_t PickleObject::integer() const { return leaf_of(*this, KR_KIND_INT).as<int64_t>(); }

std::string_view PickleObject::string() const {
  return leaf_of(*this, KR_KIND_STRING).as<std::string_view>();
}

const Tensor& PickleObject::tensor() const { return leaf_of(*this, KR_KIND_TENSOR).tensor(); }

Dims PickleObject::integers() const {
  Dims numbers;
  for (const PickleObject* member : members(0)) {
    numbers.push_back(member->integer());
  }
  return numbers;
}

std::span<PickleObject* const> PickleObject::members(size_t count) const {
  if (expect(Kind::tuple).items.size() < count) {
    fail_pickle("expected a tuple of ", count, " values, found ", items.size());
  }
  return items;
}

PickleObject* PickleHeap::add(Kind kind, Value value) {
  size_.add(PickleSize::of(value));
  objects_.push_back({kind, std::move(value), {}});
  return &objects_.back();
}

Pickled unfold(const PickleObject& root) { return Unfolder().unfold(root, 0); }

}  // namespace keyrail::files
