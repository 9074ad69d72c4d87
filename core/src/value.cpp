#include "value.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "failure.hpp"
#include "tensor/tensor.hpp"

namespace keyrail::core {
namespace {

// One longer than asked and zeroed, so that an owned string ends in NUL.
template <class T>
T* duplicate(const T* items, uint32_t count) {
  if (count > 0) {
    required(items, "the data of a string or list");
  }
  T* copy = new T[size_t{count} + 1]();
  std::copy_n(items, count, copy);
  return copy;
}

kr_value copy_nested(const kr_value& value, int depth);

kr_value copy_list(const kr_value& list, int depth) {
  if (depth == max_value_depth) {
    raise(KR_ERROR_VALUE, "lists nest more than ", max_value_depth, " deep");
  }
  kr_value* items = duplicate(list.as.items, list.size);
  kr_value copy{KR_KIND_LIST, 0, {.items = items}};
  try {
    for (; copy.size < list.size; ++copy.size) {
      items[copy.size] = copy_nested(list.as.items[copy.size], depth + 1);
    }
  } catch (...) {
    release_value(&copy);
    throw;
  }
  return copy;
}

kr_value copy_nested(const kr_value& value, int depth) {
  kr_value copy = value;
  switch (value.kind) {
    case KR_KIND_TENSOR:
      retain_tensor(required(value.as.tensor, "a tensor"));
      break;
    case KR_KIND_STRING:
      copy.as.string = duplicate(value.as.string, value.size);
      break;
    case KR_KIND_INT_LIST:
      copy.as.ints = duplicate(value.as.ints, value.size);
      break;
    case KR_KIND_FLOAT_LIST:
      copy.as.reals = duplicate(value.as.reals, value.size);
      break;
    case KR_KIND_TENSOR_LIST:
      copy.as.tensors = duplicate(value.as.tensors, value.size);
      for_each_tensor(copy, [](kr_tensor& tensor) { retain_tensor(&tensor); });
      break;
    case KR_KIND_LIST:
      return copy_list(value, depth);
    default:
      if (kind_bit(value.kind) == 0) {
        raise(KR_ERROR_TYPE, "there is no kind of value numbered ", value.kind);
      }
  }
  return copy;
}

}  // namespace

kr_value copy_value(const kr_value& value) { return copy_nested(value, 0); }

void release_value(kr_value* value) noexcept {
  const kr_value held = value != nullptr ? std::exchange(*value, kr_value{}) : kr_value{};
  switch (held.kind) {
    case KR_KIND_TENSOR:
      release_tensor(held.as.tensor);
      break;
    case KR_KIND_STRING:
      delete[] held.as.string;
      break;
    case KR_KIND_INT_LIST:
      delete[] held.as.ints;
      break;
    case KR_KIND_FLOAT_LIST:
      delete[] held.as.reals;
      break;
    case KR_KIND_TENSOR_LIST:
      for_each_tensor(held, [](kr_tensor& tensor) { release_tensor(&tensor); });
      delete[] held.as.tensors;
      break;
    case KR_KIND_LIST:
      for (kr_value item : std::span(held.as.items, held.size)) {
        release_value(&item);
      }
      delete[] held.as.items;
      break;
    default:
      break;
  }
}

std::string_view kind_name(kr_kind kind) {
  constexpr std::array<std::string_view, KR_KIND_LIST + 1> names = {
      "None",     "a bool",   "an int",         "a float",          "a dtype",           "a device",
      "a tensor", "a string", "a list of ints", "a list of floats", "a list of tensors", "a list"};
  return kind < names.size() ? names[kind] : "an unknown kind of value";
}

}  // namespace keyrail::core
