#pragma once

#include <keyrail/keyrail.h>

#include <cstring>

namespace keyrail {

namespace detail {
// Each program or library has its own. KEYRAIL_PLUGIN defines it for a plugin; for a host the
// linker takes the SDK's, which asks libkeyrail before any static constructor runs.
extern __attribute__((visibility("hidden"))) const kr_api* api_table;
}  // namespace detail

/// The C function table under this SDK.
inline const kr_api& api() { return *detail::api_table; }

/// A zeroed ABI struct with its size filled in.
template <class Struct>
constexpr Struct sized() {
  Struct value{};
  value.struct_size = sizeof(Struct);
  return value;
}

/// Fills a struct that another party made, and which may be shorter than ours.
template <class Struct>
void write_sized(Struct& target, Struct value) {
  value.struct_size = target.struct_size < sizeof(Struct) ? target.struct_size : sizeof(Struct);
  std::memcpy(&target, &value, value.struct_size);
}

}  // namespace keyrail
