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

[[noreturn]] inline void raise_too_short(const char* type, size_t struct_size) {
  raise(KR_ERROR_VALUE, "a ", type, " has the struct_size ", struct_size, "; set it to sizeof(",
        type, ")");
}

/// A descriptor that is read in place, and so must have all the fields of ABI 1.0.
inline const kr_tensor_desc& given_whole(const kr_tensor_desc* desc) {
  if (!KR_HAS(kr_tensor_desc, &given(desc), type)) [[unlikely]] {
    raise_too_short("kr_tensor_desc", desc->struct_size);
  }
  return *desc;
}

template <class T>
std::span<T> list_of(T* items, size_t count) {
  return {count > 0 ? required(items, "a list") : items, count};
}

}  // namespace keyrail::core
