// Lists of names, and what happens where two of them meet.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::names {

/// Interned by the core, so equal names are equal pointers. NULL is the wildcard.
using Name = const char*;

/// At most one name for each dimension. It never allocates.
class DimNames {
 public:
  // Not defaulted: `DimNames{}` would then zero the whole capacity.
  DimNames() : size_(0) {}
  /// An empty tensor has none.
  explicit DimNames(const Tensor& tensor) : DimNames() {
    const kr_tensor* raw = tensor.raw();
    for (; raw != nullptr && size_ < raw->ndim; ++size_) {
      items_[size_] = raw->names != nullptr ? raw->names->names[size_] : nullptr;
    }
  }
  DimNames(const DimNames& other) : DimNames() { extend(other); }
  DimNames& operator=(const DimNames&) = delete;
  ~DimNames() = default;

  int64_t size() const { return size_; }
  const Name* begin() const { return items_; }
  const Name* end() const { return items_ + size_; }
  Name& operator[](int64_t d) { return items_[d]; }
  Name operator[](int64_t d) const { return items_[d]; }

  void push_back(Name name) { insert(size_, name); }
  void extend(std::span<const Name> more);
  void insert(int64_t d, Name name);
  void erase(int64_t first, int64_t count = 1);
  /// Puts wildcards in front, up to that size.
  void widen(int64_t size);
  /// Those that are not at these positions.
  DimNames without(IntList dims) const;

 private:
  int64_t size_;
  Name items_[KR_MAX_DIMS];
};

/// As "[N, None, H]".
void append(std::string& out, const DimNames& names);

/// While one lives, and inside a model, names that clash or repeat become wildcards, not errors.
class Lenient {
 public:
  Lenient() { ++depth; }
  Lenient(const Lenient&) = delete;
  Lenient& operator=(const Lenient&) = delete;
  ~Lenient() { --depth; }

  static bool applies() { return depth > 0 || api().scope()->site != nullptr; }

 private:
  static thread_local int depth;
};

/// Stands where names have clashed, so that no third one takes the place, until `settle`.
extern const Name clashed;

/// Makes `known` the name of a dimension that an operand with the names `owner` calls `name`.
void merge(Name& known, Name name, const DimNames& owner);
/// Merges by position, from the right. A name may not come to sit at two positions.
void broadcast(DimNames& known, const DimNames& other);
/// Makes a list fit for a result: no name occurs twice.
void settle(DimNames& names);

}  // namespace keyrail::names
