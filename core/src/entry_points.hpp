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

template <class T>
std::span<T> list_of(T* items, size_t count) {
  return {count > 0 ? required(items, "a list") : items, count};
}

}  // namespace keyrail::core
