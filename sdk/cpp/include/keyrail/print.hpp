// Tensors as text, character for character as PyTorch prints them.
#pragma once

#include <keyrail/tensor.hpp>

#include <optional>
#include <string>

namespace keyrail {

/// The options of torch.set_printoptions, with its defaults.
struct PrintOptions {
  /// Digits after the point.
  uint32_t precision = 4;
  /// A tensor with more elements shows only `edge_items` at both ends of each dimension.
  uint64_t threshold = 1000;
  uint32_t edge_items = 3;
  uint32_t line_width = 80;
  /// Unset, the values decide.
  std::optional<bool> scientific = {};
};

/// "tensor([1., 2.])". A tensor on another device is first copied to the host.
std::string to_string(const Tensor& tensor, const PrintOptions& options = {});

}  // namespace keyrail
