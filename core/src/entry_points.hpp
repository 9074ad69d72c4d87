// What the functions of the core's tables do with their callers' pointers.
#pragma once

#include <span>

#include "failure.hpp"

namespace keyrail::core {

/// Stores what `make` gives in an out parameter.
template <class T, class Make>
kr_status give(T* out, Make&& make) noexcept {
  return shielded([&] {
    required(out, "the out parameter");
    *out = make();
  });
}

template <class T>
T& given(T* pointer) {
  return *required(pointer, "an argument");
}

/// A descriptor that is read in place, and so must have all the fields of ABI 1.0.
inline const kr_tensor_desc& given_whole(const kr_tensor_desc* desc) {
  constexpr size_t least = offsetof(kr_tensor_desc, type) + sizeof(desc->type);
  if (given(desc).struct_size < least) [[unlikely]] {
    raise(KR_ERROR_VALUE, "a kr_tensor_desc has the struct_size ", desc->struct_size,
          "; set it to sizeof(kr_tensor_desc)");
  }
  return *desc;
}

template <class T>
std::span<T> list_of(T* items, size_t count) {
  return {count > 0 ? required(items, "a list") : items, count};
}

}  // namespace keyrail::core
