// Owned values, and the tensors inside a value.
#pragma once

#include <keyrail/keyrail.h>

#include <span>
#include <string_view>

namespace keyrail::core {

/// How deep lists may nest.
inline constexpr int max_value_depth = 64;

kr_value copy_value(const kr_value& value);
void release_value(kr_value* value) noexcept;
std::string_view kind_name(kr_kind kind);

static_assert(KR_ALL_KINDS == KR_KIND_BIT(KR_KIND_LIST + 1) - 1);

constexpr kr_kind_set kind_bit(kr_kind kind) {
  return kind <= KR_KIND_LIST ? KR_KIND_BIT(kind) : 0;
}

inline constexpr kr_kind_set number_kinds =
    kind_bit(KR_KIND_BOOL) | kind_bit(KR_KIND_INT) | kind_bit(KR_KIND_FLOAT);

inline kr_value tensor_value(kr_tensor* tensor) { return {KR_KIND_TENSOR, 0, {.tensor = tensor}}; }

/// Visits the tensors in a value in order, those inside lists too.
template <class Visitor>
void for_each_tensor(const kr_value& value, Visitor&& visit, int depth = 0) {
  if (value.kind == KR_KIND_TENSOR && value.as.tensor != nullptr) {
    visit(*value.as.tensor);
  } else if (value.kind == KR_KIND_TENSOR_LIST) {
    for (kr_tensor* tensor : std::span(value.as.tensors, value.size)) {
      if (tensor != nullptr) {
        visit(*tensor);
      }
    }
  } else if (value.kind == KR_KIND_LIST && depth < max_value_depth) {
    for (const kr_value& item : std::span(value.as.items, value.size)) {
      for_each_tensor(item, visit, depth + 1);
    }
  }
}

}  // namespace keyrail::core
