// From the SDK's loops to the kernels' walks, and whether they can go by vectors.
#pragma once

#include <keyrail/loop.hpp>

#include <algorithm>
#include <bit>
#include <vector>

#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

/// `count / size`, rounded up.
constexpr int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// The least one that reaches `at_least`, or else `at_most`, which is one.
constexpr int power_of_two(int64_t at_least, int at_most) {
  return static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(at_least, at_most)));
}

/// With no data for None.
inline Array array_of(const Tensor& tensor) {
  return tensor ? Array{tensor.bytes(), static_cast<kr_dtype>(tensor.dtype())} : Array{};
}

/// The number as a kernel that computes `dtype` takes it.
Constant constant_of(Scalar number, DType dtype);

bool is_aligned(const Array& array, int width);

/// Whether an operand's strides keep vectors aligned, in the dimensions from `first` outwards.
bool keeps_alignment(const Loop& loop, size_t operand, int width, size_t first);

/// Whether dimension 0 of an operand is made of aligned vectors, but for any remainder.
bool runs_in_vectors(const Loop& loop, size_t operand, const Array& array, int width);

/// Takes `width` positions of dimension 0 as one; it must divide that size. If the walk needs a
/// table, this fills `table` and the caller points the walk to a copy of it on the device.
Walk walk_of(const Loop& loop, int width, std::vector<Walk::Dimension>& table);

}  // namespace keyrail::gpu
