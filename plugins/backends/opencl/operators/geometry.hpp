// Views and walks. Nothing here touches an element.
#pragma once

#include <keyrail/loop.hpp>

#include <vector>

#include "kernels/shared.h"

namespace keyrail::opencl {

/// How many pieces of `size` it takes to cover `count`.
constexpr int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// Walks that together visit each position of `loop` once, in its order: none if it is empty, and
/// one unless it has over WALK_RANK dimensions. `starts` are the operands' first offsets.
std::vector<Walk> walks_of(const Loop& loop, const Loop::Offsets& starts);

/// The integer dtype of the same size, for kernels that only move elements.
DType bits_dtype(DType dtype);
Tensor as_bits(const Tensor& tensor);

/// A view with `dim` as its last dimension.
Tensor moved_last(const Tensor& tensor, int64_t dim);

}  // namespace keyrail::opencl
