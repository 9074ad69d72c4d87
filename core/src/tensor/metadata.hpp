// A subclass's metadata, and the handles that give a storage another type.
#pragma once

#include <keyrail/subclass.h>

#include <span>

namespace keyrail::core {

using Fields = std::span<const kr_field>;

Fields metadata_of(const kr_tensor& tensor) noexcept;

/// A new handle on `tensor`, with the metadata of `source` (which may be NULL) and then `changes`.
kr_tensor* retyped(const kr_tensor& tensor, uint32_t type, const kr_tensor* source, Fields changes);
/// Gives an owned tensor the type and metadata of `like`, or none. If it has other holders, the
/// reference moves to a new handle.
void retype(kr_tensor*& tensor, const kr_tensor* like);
kr_tensor* make_wrapper(const kr_tensor_desc& desc, Fields fields);

}  // namespace keyrail::core
