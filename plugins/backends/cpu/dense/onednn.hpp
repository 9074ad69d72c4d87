// All that the plugin asks of oneDNN, which only onednn.cpp includes.
#pragma once

#include "dense/product.hpp"

namespace keyrail::cpu::onednn {

/// Whether each operand is stored by rows or by columns.
bool can_multiply(const MatrixProduct<float>& product);
/// One batch. The addend is not read: `adds_to_out` says whether `out` already holds it.
void multiply(const Call& call, const MatrixProduct<float>& product, bool adds_to_out);

}  // namespace keyrail::cpu::onednn
