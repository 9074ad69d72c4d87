// Which subclasses among a call's arguments get a say, and in what order.
#pragma once

#include <span>
#include <vector>

#include "registry/published.hpp"

namespace keyrail::core {

bool derives_from(const Type* type, const Type* base);

/// A list that allocates nothing for the few types that a call usually has.
class TypeList {
 public:
  const Type* const* begin() const { return size_ > few_.size() ? many_.data() : few_.data(); }
  const Type* const* end() const { return begin() + size_; }
  const Type* front() const { return *begin(); }
  void insert(const Type* const* place, const Type* type);

 private:
  std::array<const Type*, 4> few_{};
  std::vector<const Type*> many_;
  size_t size_ = 0;
};

/// The types of the tensors that carry `key`, in argument order, but each before its bases.
TypeList subclasses_in(std::span<const kr_value> args, kr_key_set key);

/// Whether a wrapper among the arguments takes this operator whole.
bool wrapper_claims(std::span<const kr_value> args, const kr_operator& op);

}  // namespace keyrail::core
