// What the operators on images share: tensors of [batch, channels, spatial...].
#pragma once

#include <keyrail/call.hpp>

namespace keyrail::aten {

/// Adds a result that is channels-last if `input` is, and otherwise contiguous.
void add_image(Shapes& out, IntList sizes, DType dtype, const Tensor& input);

/// Fails unless each of the last `count` sizes is positive and fits in 32 bits. Then no arithmetic
/// of windows can overflow.
void check_image(const Tensor& input, int64_t count);

/// Makes the call again with another first argument.
Results call_on(const Call& call, const Tensor& input);

/// The adapter for an image with no batch dimension.
Results with_batch(Call& call);

/// An image with one spatial dimension, as a plane of height 1.
Tensor as_plane(const Tensor& self);
/// An argument for that one dimension, as one for the plane. An empty list stays so: for a stride
/// that means the kernel's size.
Dims with_height(int64_t height, IntList width);

}  // namespace keyrail::aten
