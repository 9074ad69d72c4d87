// The C table under the C++ layer, and the rules that hold in every header of that layer.
//
// Note [What C++ promises]
// Source that uses the headers directly in keyrail/ keeps compiling and keeps its meaning. Outside
// that promise are the namespaces `detail`, the folder keyrail/detail/, and what one header happens
// to include. Structs may gain fields at their end, enumerations members, and functions overloads
// and parameters with defaults. The layer is linked statically and only C crosses between binaries,
// so one that is built today runs with any later core. From such a core it may get a dtype, a kind
// of value, an error kind or another member that has no name here. The layer passes those on, or
// throws where it would have to understand them.
//
// Note [Ownership in C++]
// A class owns what it refers to, unless its comment says that it borrows. Parameters are borrowed
// for the length of the call. A span, a string_view, a reference or a pointer that a member
// returns, `raw()` included, is borrowed from its object. `adopt` takes over a reference, `share`
// adds one and `release` gives it up. Only copying, assigning, testing and `raw()` are defined for
// an empty Tensor, Storage or ModeRef, unless a comment says what it stands for.
//
// Note [Threads in C++]
// Any thread may call any function. As in the standard library, threads may share an object while
// they call only its const members. Tensors and storages are references, so const does not protect
// what they refer to: a write to their elements, names or shape needs the caller's own
// synchronisation. A guard or a scope ends on the thread that made it, in the reverse order of
// making. Whatever is registered may be called on any thread and, but for a mode that is not
// thread-safe, on several at once.
#pragma once

#include <keyrail/keyrail.h>

#include <cstring>

namespace keyrail {

namespace detail {
// Each program or library has its own. KEYRAIL_PLUGIN defines it for a plugin; for a host the
// linker takes the SDK's, which asks libkeyrail before any static constructor runs.
extern __attribute__((visibility("hidden"))) const kr_api* api_table;
}  // namespace detail

/// Lives as long as the process. In a plugin, it is there once the entry point has begun.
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
