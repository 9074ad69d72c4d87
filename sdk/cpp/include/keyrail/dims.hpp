// Lists of sizes, strides and dimensions.
#pragma once

#include <keyrail/error.hpp>

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>

namespace keyrail {

/// A borrowed list that can also be written in place as an argument: `reshape(x, {2, -1})`.
/// One made from braces dies with its statement; keep a Dims or a vector instead.
template <class T>
class List : public std::span<const T> {
 public:
  using std::span<const T>::span;  // NOLINT(modernize-use-equals-default): nothing here to default
  List() = default;
  List(std::span<const T> items) : std::span<const T>(items) {}
  List(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}

  /// The size, signed, for arithmetic with dimensions.
  int64_t length() const { return static_cast<int64_t>(this->size()); }
};

using IntList = List<int64_t>;
using FloatList = List<double>;

inline bool operator==(IntList left, IntList right) {
  if (left.size() != right.size()) {
    return false;
  }
  for (size_t i = 0; i < left.size(); ++i) {
    if (left[i] != right[i]) {
      return false;
    }
  }
  return true;
}

/// A vector of at most one integer for each dimension, which never allocates. Positions are not
/// checked.
class Dims {
 public:
  // Not defaulted: `Dims{}` would then zero the whole capacity.
  Dims() : size_(0) {}
  Dims(std::initializer_list<int64_t> items) : Dims(IntList(items)) {}
  Dims(IntList items) : Dims() { assign(items); }
  Dims(const Dims& other) : Dims() { assign(other); }
  ~Dims() = default;

  Dims& operator=(const Dims& other) {
    if (this != &other) {
      assign(other);
    }
    return *this;
  }

  static Dims filled(int64_t count, int64_t value) {
    Dims dims;
    for (int64_t i = 0; i < count; ++i) {
      dims.push_back(value);
    }
    return dims;
  }

  size_t size() const { return size_; }
  int64_t length() const { return static_cast<int64_t>(size_); }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return items_; }
  const int64_t* data() const { return items_; }
  int64_t* begin() { return items_; }
  const int64_t* begin() const { return items_; }
  int64_t* end() { return items_ + size_; }
  const int64_t* end() const { return items_ + size_; }
  int64_t& operator[](size_t i) { return items_[i]; }
  int64_t operator[](size_t i) const { return items_[i]; }
  int64_t& back() { return items_[size_ - 1]; }
  int64_t back() const { return items_[size_ - 1]; }

  void push_back(int64_t value) {
    make_room(size_ + 1);
    items_[size_++] = value;
  }

  void pop_back() { --size_; }

  void insert(size_t position, int64_t value) {
    make_room(size_ + 1);
    std::memmove(items_ + position + 1, items_ + position, (size_++ - position) * sizeof(int64_t));
    items_[position] = value;
  }

  void erase(size_t position) {
    std::memmove(items_ + position, items_ + position + 1, (--size_ - position) * sizeof(int64_t));
  }

 private:
  static void make_room(size_t count) {
    if (count > KR_MAX_DIMS) [[unlikely]] {
      fail(ErrorKind::value, "a tensor has at most ", KR_MAX_DIMS, " dimensions, not ", count);
    }
  }

  void assign(IntList items) {
    make_room(items.size());
    size_ = items.size();
    for (size_t i = 0; i < items.size(); ++i) {
      items_[i] = items[i];
    }
  }

  size_t size_;
  int64_t items_[KR_MAX_DIMS];
};

/// A dimension that may count from the end, as one in [0, rank). A 0-d tensor takes 0 and -1.
inline int64_t wrap_dim(int64_t dim, int64_t rank) {
  const int64_t count = rank > 0 ? rank : 1;
  if (dim < -count || dim >= count) [[unlikely]] {
    fail(ErrorKind::index, "dimension ", dim, " is out of range: expected ", -count, " to ",
         count - 1);
  }
  return dim < 0 ? dim + count : dim;
}

/// Fails if it overflows.
inline int64_t product(IntList sizes) {
  int64_t total = 1;
  for (const int64_t size : sizes) {
    if (__builtin_mul_overflow(total, size, &total)) [[unlikely]] {
      fail(ErrorKind::value, "the sizes ", sizes, " overflow a 64-bit count");
    }
  }
  return total;
}

}  // namespace keyrail
