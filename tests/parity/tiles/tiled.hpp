// This device's own layout for a matrix of floats: tiles of 8 rows, each stored column by column.
#pragma once

#include <keyrail/tensor.hpp>

namespace tiles {

namespace kr = keyrail;

/// `matrix` is on the host.
kr::Tensor pack(const kr::Tensor& matrix, kr::Device device);
kr::Tensor unpack(const kr::Tensor& tiled);
/// x @ tiled.T + bias, where `bias` may be empty.
kr::Tensor linear(const kr::Tensor& x, const kr::Tensor& tiled, const kr::Tensor& bias);

}  // namespace tiles
