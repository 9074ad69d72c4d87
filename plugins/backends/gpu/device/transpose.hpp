// A copy between layouts whose innermost dimensions differ. It goes through shared memory in square
// tiles, so that both the reads and the writes are of neighbouring elements.
#pragma once

#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

struct TransposeArgs {
  static constexpr int tile = 64;

  void* out;
  const void* in;
  /// The result has a stride of 1 along its columns, and the input along the rows.
  int64_t rows;
  int64_t columns;
  int64_t out_row_stride;
  int64_t in_column_stride;
  /// One position for each block. Its operands: the result, the input, the first row and column.
  Walk tiles;
};

/// For elements of 2 or 4 bytes, else none.
Kernel<TransposeArgs> transpose_kernel(size_t element_size);

}  // namespace keyrail::gpu
