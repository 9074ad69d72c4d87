#pragma once

#include "device/walk.hpp"
#include "dialect.cuh"

namespace keyrail::gpu {

/// Divides `number` in place, and returns the remainder.
GPU_FUNCTION uint32_t split_off(uint32_t& number, const Divider& divider) {
  const auto high = static_cast<uint32_t>(uint64_t{number} * divider.multiplier >> 32);
  const uint32_t quotient = (high + number) >> divider.shift;
  const uint32_t remainder = number - quotient * divider.divisor;
  number = quotient;
  return remainder;
}

template <int operands>
struct Offsets {
  int64_t of[operands] = {};

  template <class Steps>
  GPU_FUNCTION void advance(Steps steps, const int64_t* strides) {
    for (int i = 0; i < operands; ++i) {
      of[i] += steps * strides[i];
    }
  }
};

/// Where the first `operands` are at a position below `walk.count`, in elements.
template <int operands>
GPU_FUNCTION Offsets<operands> locate(const Walk& walk, int64_t position) {
  Offsets<operands> offsets;
  if (walk.table != nullptr) {
#pragma unroll 1
    for (int d = 0; d < walk.rank; ++d) {
      const int64_t outer = position / walk.table[d].size;
      offsets.advance(position - outer * walk.table[d].size, walk.table[d].strides);
      position = outer;
    }
    return offsets;
  }

  auto rest = static_cast<uint32_t>(position);
  if (walk.rank == 1) {
    offsets.advance(rest, walk.strides[0]);
    return offsets;
  }
#pragma unroll 1
  for (int d = 0; d < walk.rank - 1; ++d) {
    offsets.advance(split_off(rest, walk.sizes[d]), walk.strides[d]);
  }
  offsets.advance(rest, walk.strides[walk.rank - 1]);
  return offsets;
}

/// For a launch with one thread for each position.
GPU_FUNCTION int64_t thread_position() { return block_index() * block_size() + thread_index(); }

}  // namespace keyrail::gpu
