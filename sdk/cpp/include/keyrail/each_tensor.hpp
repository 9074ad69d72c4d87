// The tensors among arguments or results, wherever they lie in lists. A visitor borrows each.
#pragma once

#include <keyrail/value.hpp>

namespace keyrail {

/// Calls `visit` with each tensor in a value.
template <class Visitor>
void for_each_tensor(const kr_value& value, const Visitor& visit) {
  if (value.kind == KR_KIND_TENSOR) {
    visit(unbox<Tensor>(value));
  } else if (value.kind == KR_KIND_TENSOR_LIST) {
    for (const Tensor& tensor : unbox<TensorList>(value)) {
      if (tensor) {
        visit(tensor);
      }
    }
  } else if (value.kind == KR_KIND_LIST) {
    for (const kr_value& item : unbox<List<kr_value>>(value)) {
      for_each_tensor(item, visit);
    }
  }
}

template <class Visitor>
void for_each_tensor(std::span<const kr_value> values, const Visitor& visit) {
  for (const kr_value& value : values) {
    for_each_tensor(value, visit);
  }
}

/// Whether a tensor among the values has the storage of `tensor`.
inline bool shares_storage(const Tensor& tensor, std::span<const kr_value> values) {
  bool shares = false;
  for_each_tensor(values, [&](const Tensor& other) {
    shares |= other.raw()->storage != nullptr && other.raw()->storage == tensor.raw()->storage;
  });
  return shares;
}

/// A copy of the value with each tensor replaced by `convert(tensor)`.
template <class Converter>
Value map_tensors(const kr_value& value, const Converter& convert) {
  if (value.kind == KR_KIND_TENSOR) {
    return convert(unbox<Tensor>(value));
  }
  if (value.kind == KR_KIND_TENSOR_LIST) {
    auto tensors = unbox<std::vector<Tensor>>(value);
    for (Tensor& tensor : tensors) {
      tensor = tensor ? convert(tensor) : Tensor();
    }
    return TensorList(tensors);
  }
  if (value.kind == KR_KIND_LIST) {
    std::vector<Value> owners;
    std::vector<kr_value> items;
    for (const kr_value& item : unbox<List<kr_value>>(value)) {
      items.push_back(owners.emplace_back(map_tensors(item, convert)).raw());
    }
    return List<kr_value>(items);
  }
  return value;
}

}  // namespace keyrail
