// The objects of a pickle while it is being read. They may be shared, and even hold themselves.
#pragma once

#include "pickle.hpp"

#include <deque>

namespace keyrail::files {

template <class... Pieces>
[[noreturn]] void fail_pickle(const Pieces&... symptom) {
  fail(ErrorKind::format, "the pickle is damaged: ", symptom...);
}

[[noreturn]] void fail_pickle_size();

/// An amount of what the limits in pickle.hpp count.
struct PickleSize {
  /// A tensor counts as four values, and one for each dimension.
  static PickleSize of(const Value& value);
  /// Fails past a limit.
  void add(PickleSize more);

  size_t values = 0;
  size_t text = 0;
};

struct PickleObject {
  enum class Kind {
    leaf,
    /// Its value is its name.
    device,
    tuple,
    list,
    dict,
    global,
    storage_type,
    storage,
    // The rest are only in a TorchScript archive. The value of each is a qualified name.
    script_class,
    /// Its one item is its state, once it has been given one.
    instance,
    /// Its one item is its value.
    enum_member,
    /// A part of a quantised tensor.
    quantised,
  };

  Kind kind = Kind::leaf;
  /// A global's name, a storage type's dtype, or a storage as a flat tensor.
  Value value;
  /// In a dict, keys and values in turn.
  std::vector<PickleObject*> items;

  /// Each of these fails if the object is of another kind.
  const PickleObject& expect(Kind expected) const;
  int64_t integer() const;
  std::string_view string() const;
  const Tensor& tensor() const;
  Dims integers() const;
  /// A tuple's members, of which there are at least `count`.
  std::span<PickleObject* const> members(size_t count) const;
};

/// Owns the objects in one flat list, so that neither depth nor cycles trouble their release.
class PickleHeap {
 public:
  const std::deque<PickleObject>& objects() const { return objects_; }
  PickleObject* add(PickleObject::Kind kind, Value value = {});
  PickleObject* add_leaf(Value value) { return add(PickleObject::Kind::leaf, std::move(value)); }

 private:
  std::deque<PickleObject> objects_;
  PickleSize size_;
};

/// Reads a pickle of a TorchScript archive, which may also name the archive's own classes.
const PickleObject& read_script_pickle(std::string_view pickle, const StorageSource& storages,
                                       PickleHeap& heap);

/// The tree that `root` stands for, within the limits in pickle.hpp.
Pickled unfold(const PickleObject& root);

}  // namespace keyrail::files
