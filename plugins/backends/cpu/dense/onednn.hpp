// All that the plugin asks of oneDNN, which only onednn.cpp includes.
#pragma once

#include "dense/convolution.hpp"
#include "dense/product.hpp"

namespace keyrail::cpu::onednn {

/// Whether each operand is stored by rows or by columns.
bool can_multiply(const MatrixProduct<float>& product);
/// One batch. The addend is not read: `adds_to_out` says whether `out` already holds it.
void multiply(const Call& call, const MatrixProduct<float>& product, bool adds_to_out);

/// Whether it is not transposed, and has a window of an ordinary size.
bool can_convolve(const Convolution& convolution);
/// All but the weight, which may be a 16-bit float, are float32. The result and the
/// input are channels-last, and the bias is contiguous.
void convolve(const Call& call, const Tensor& result, const Convolution& convolution);

}  // namespace keyrail::cpu::onednn
