// Arguments and results that nest as in Python: C++ over kr_tree.
#pragma once

#include <keyrail/model.h>
#include <keyrail/value.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace keyrail {

/// An owned tree: `ValueTree::dict({{"boxes", boxes}, {"sizes", ValueTree::tuple({480, 640})}})`.
class ValueTree {
 public:
  /// None.
  ValueTree() = default;
  /// A leaf.
  template <class T>
  requires(!std::same_as<std::remove_cvref_t<T>, ValueTree>) &&
      std::constructible_from<Value, T> ValueTree(T&& value)
      : value_(std::forward<T>(value)) {}  // NOLINT(bugprone-forwarding-reference-*)
  /// `class_name` is for a named tuple or an object, whose children are named.
  ValueTree(kr_structure_kind kind, std::vector<ValueTree> children, Value class_name = {})
      : kind_(kind),
        count_(detail::checked_size(children.size())),
        children_(new ValueTree[count_]),
        value_(std::move(class_name)) {
    std::move(children.begin(), children.end(), children_);
  }

  ValueTree(const ValueTree& other) : ValueTree(copy_of(other.raw())) {}
  ValueTree(ValueTree&& other) noexcept { swap(other); }
  ValueTree& operator=(ValueTree other) noexcept {
    swap(other);
    return *this;
  }
  ~ValueTree() { delete[] children_; }

  static ValueTree tuple(std::vector<ValueTree> items) {
    return {KR_STRUCTURE_TUPLE, std::move(items)};
  }
  static ValueTree list(std::vector<ValueTree> items) {
    return {KR_STRUCTURE_LIST, std::move(items)};
  }
  static ValueTree dict(std::vector<std::pair<Value, ValueTree>> entries) {
    std::vector<ValueTree> items;
    items.reserve(entries.size());
    for (auto& [key, item] : entries) {
      items.push_back(std::move(item).named(std::move(key)));
    }
    return {KR_STRUCTURE_DICT, std::move(items)};
  }

  static ValueTree copy_of(const kr_tree& source) {
    if (source.kind == KR_STRUCTURE_LEAF) {
      return ValueTree(source.value).named(source.key);
    }
    std::vector<ValueTree> children;
    children.reserve(source.child_count);
    for (const kr_tree& child : std::span(source.children, source.child_count)) {
      children.push_back(copy_of(child));
    }
    return ValueTree(source.kind, std::move(children), source.value).named(source.key);
  }

  /// The same with a dict key, a field name or a parameter name.
  ValueTree named(Value key) && {
    key_ = std::move(key);
    return std::move(*this);
  }

  const kr_tree& raw() const {
    static_assert(sizeof(ValueTree) == sizeof(kr_tree) && std::is_standard_layout_v<ValueTree>);
    return *reinterpret_cast<const kr_tree*>(this);
  }

 private:
  void swap(ValueTree& other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(count_, other.count_);
    std::swap(children_, other.children_);
    std::swap(key_, other.key_);
    std::swap(value_, other.value_);
  }

  kr_structure_kind kind_ = KR_STRUCTURE_LEAF;
  uint32_t count_ = 0;
  ValueTree* children_ = nullptr;
  Value key_;
  Value value_;
};

/// What a method gave: `out.tensor()`, `out[1]["logits"].tensor()`. It and each of its parts keep
/// the whole tree alive, and may outlive the model.
class Output {
 public:
  const kr_tree& raw() const { return *tree_; }
  /// To pass it on as an argument.
  ValueTree tree() const { return ValueTree::copy_of(*tree_).named({}); }

  /// The leaves, depth first.
  const std::vector<Value>& values() const& { return values_; }
  std::vector<Value> values() && { return std::move(values_); }

  /// The only leaf, however it is nested.
  Value value() const {
    if (values_.size() != 1) {
      fail(ErrorKind::type, "the output holds ", values_.size(), " values, not one: pick with []");
    }
    return values_.front();
  }
  Tensor tensor() const { return value().tensor(); }

  kr_structure_kind kind() const { return tree_->kind; }
  /// Its dict key or field name in its parent, as text. May be empty.
  std::string key() const { return key_of(*tree_); }
  /// The number of items in a tuple, list or dict.
  size_t size() const { return tree_->child_count; }

  Output operator[](size_t index) const {
    if (index >= size()) {
      fail(ErrorKind::index, "index ", index, " is out of range for an output of ", size(),
           " items");
    }
    return Output({tree_, &tree_->children[index]});
  }

  Output operator[](std::string_view key) const {
    std::vector<std::string> keys;
    for (size_t i = 0; i < size(); ++i) {
      const std::string candidate = key_of(tree_->children[i]);
      if (candidate == key) {
        return (*this)[i];
      }
      keys.push_back(printable(candidate));
    }
    fail(ErrorKind::not_found, "the output has no key '", printable(key), "': it has [", keys, "]");
  }

 private:
  friend class Method;
  friend class Model;

  /// For any C function that gives an owned tree: `fill(out)`.
  template <class Fill>
  static Output filled_by(const Fill& fill) {
    struct Owner {
      ~Owner() { kr_tree_release(&tree); }
      kr_tree tree{};
    };
    const auto owner = std::make_shared<Owner>();
    check(fill(&owner->tree));
    return Output({owner, &owner->tree});
  }

  explicit Output(std::shared_ptr<const kr_tree> tree) : tree_(std::move(tree)) { gather(*tree_); }

  void gather(const kr_tree& tree) {
    if (tree.kind == KR_STRUCTURE_LEAF) {
      values_.emplace_back(tree.value);
    }
    for (const kr_tree& child : std::span(tree.children, tree.child_count)) {
      gather(child);
    }
  }

  static std::string key_of(const kr_tree& tree) {
    if (tree.key.kind == KR_KIND_STRING) {
      return std::string(unbox<std::string_view>(tree.key));
    }
    return tree.key.kind == KR_KIND_NONE ? "" : describe(tree.key);
  }

  std::shared_ptr<const kr_tree> tree_;
  std::vector<Value> values_;
};

}  // namespace keyrail
