// The dtypes and kinds of value that a plugin was built with: see Note [Growth].
#pragma once

#include <keyrail/keyrail.h>

#include <algorithm>
#include <span>

#include "value.hpp"

namespace keyrail::core {

class Vocabulary {
 public:
  /// This core's.
  Vocabulary() = default;
  explicit Vocabulary(const kr_entry& entry)
      : dtypes_(entry.dtypes & KR_ALL_DTYPES), kinds_(entry.kinds & KR_ALL_KINDS) {}

  kr_dtype_set dtypes() const { return dtypes_; }
  bool is_complete() const { return dtypes_ == KR_ALL_DTYPES && kinds_ == KR_ALL_KINDS; }

  bool covers(std::span<const kr_value> values, int depth = 0) const {
    return is_complete() ||
           std::ranges::all_of(values, [&](const kr_value& value) { return covers(value, depth); });
  }

 private:
  bool has_dtype(int64_t dtype) const {
    return dtype >= 0 && dtype < 64 && (dtypes_ & KR_DTYPE_BIT(dtype)) != 0;
  }

  bool covers(const kr_value& value, int depth) const {
    if ((kinds_ & kind_bit(value.kind)) == 0) {
      return false;
    }
    if (value.kind == KR_KIND_LIST) {
      return depth < max_value_depth && covers({value.as.items, value.size}, depth + 1);
    }
    bool is_known = value.kind != KR_KIND_DTYPE || has_dtype(value.as.integer);
    for_each_tensor(value, [&](const kr_tensor& tensor) { is_known &= has_dtype(tensor.dtype); });
    return is_known;
  }

  kr_dtype_set dtypes_ = KR_ALL_DTYPES;
  kr_kind_set kinds_ = KR_ALL_KINDS;
};

}  // namespace keyrail::core
