// What convolution, pooling and batch norm share: tensors of [batch, channels, spatial...].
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

}  // namespace keyrail::aten
