#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::model {

/// The tensor, or a copy, that starts its storage and is dense with its dimensions in this order,
/// outermost first. See Note [Strides].
Tensor in_dim_order(const Tensor& tensor, IntList order);

/// For two tensors of one storage.
bool is_same_view(const Tensor& left, const Tensor& right);

/// Calls aten::copy_, which also crosses devices.
void copy_into(const Tensor& target, const Tensor& source);

}  // namespace keyrail::model
