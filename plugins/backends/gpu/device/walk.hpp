// A kr::Loop in the form that kernels take, where each thread finds its own position.
#pragma once

#include <cstdint>

namespace keyrail::gpu {

/// Divides numbers below 2^31 by a multiplication and a shift (Granlund and Montgomery, 1994).
struct Divider {
  uint32_t divisor;
  uint32_t multiplier;
  uint32_t shift;

  /// `divisor` is from 1 to 2^31 - 1.
  static Divider by(int64_t divisor) {
    uint32_t shift = 0;
    while ((int64_t{1} << shift) < divisor) {
      ++shift;
    }
    const int64_t excess = (int64_t{1} << shift) - divisor;
    return {static_cast<uint32_t>(divisor), static_cast<uint32_t>((excess << 32) / divisor + 1),
            shift};
  }
};

struct Walk {
  static constexpr int max_operands = 4;
  static constexpr int max_inline_rank = 6;

  struct Dimension {
    int64_t size;
    int64_t strides[max_operands];
  };

  int64_t count;
  /// For a walk of 2^31 positions or more, or of more dimensions than fit below: all of them, in
  /// the device's memory. Null for any other, which is then walked in 32 bits.
  const Dimension* table;
  /// At least 1. Dimension 0 is the innermost.
  int rank;
  /// That of the outermost dimension is not needed.
  Divider sizes[max_inline_rank - 1];
  int64_t strides[max_inline_rank][max_operands];
};

}  // namespace keyrail::gpu
