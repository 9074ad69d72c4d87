// Arithmetic on sizes and strides.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::aten {

/// The sizes that both broadcast to. Fails if there are none.
Dims broadcast_sizes(IntList left, IntList right);
/// Whether a tensor of these sizes can be expanded to `target`.
bool broadcasts_to(IntList sizes, IntList target);

/// As wrap_dim, but fails for a 0-d tensor.
int64_t existing_dim(const Tensor& tensor, int64_t dim);
/// A bit for each dimension in the list. Fails if one is out of range or repeated.
uint64_t dim_mask(IntList dims, int64_t rank);
constexpr bool has_dim(uint64_t mask, int64_t dim) { return ((mask >> dim) & 1U) != 0; }

Dims contiguous_strides(IntList sizes);
/// Fails if the format is for another number of dimensions, or is `preserve`.
Dims strides_in_format(IntList sizes, MemoryFormat format);
/// Strides without gaps that order the dimensions as the tensors do, the first having most say.
/// The tensors broadcast to `sizes`.
Dims strides_following(IntList sizes, TensorList tensors);
/// The strides of a new tensor of the same sizes.
Dims strides_like(const Tensor& tensor, MemoryFormat format = MemoryFormat::preserve);

/// Whether the tensor has these strides, apart from those that reach no second element.
bool has_strides(const Tensor& tensor, IntList strides);
/// Whether the elements fill a range of the storage exactly, in any order.
bool is_dense(const Tensor& tensor);
/// Channels-last if the tensor's strides are in that order and it matters; else contiguous.
MemoryFormat suggested_format(const Tensor& tensor);

}  // namespace keyrail::aten
