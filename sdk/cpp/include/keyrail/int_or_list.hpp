#pragma once

#include <keyrail/value.hpp>

namespace keyrail {

/// An argument that a schema spells `int[N]` or `int[]?`: a borrowed list, one integer that stands
/// for N, or None.
class IntOrList {
 public:
  IntOrList() : IntOrList(IntList()) {}
  IntOrList(int64_t each) : raw_(box(each)) {}
  IntOrList(std::initializer_list<int64_t> items) : raw_(box(IntList(items))) {}
  template <std::convertible_to<IntList> Items>
  IntOrList(const Items& items) : raw_(box(IntList(items))) {}
  IntOrList(std::nullopt_t) : raw_{} {}
  IntOrList(const std::optional<IntList>& items) : raw_(box(items)) {}

  const kr_value& raw() const { return raw_; }

 private:
  kr_value raw_;
};

kr_value box(const std::same_as<IntOrList> auto& value) { return value.raw(); }

}  // namespace keyrail
