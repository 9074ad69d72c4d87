// Checks of the pointers that a C caller passes.
#pragma once

#include <keyrail/error.hpp>

namespace keyrail::model {

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) {
    fail(ErrorKind::value, "`", name, "` must not be NULL");
  }
  return pointer;
}

template <class T>
std::span<T> span_of(T* items, size_t count, std::string_view name) {
  return {count > 0 ? required(items, name) : items, count};
}

}  // namespace keyrail::model
