// A tiled matrix product, and convolution as one whose right matrix is never written down.
// They take float32, float64 and, but for convolution, int64.
#pragma once

#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

/// A block makes one tile of the result, from one part of the depth.
struct Tiling {
  static constexpr int tile = 64;
  /// How much of the depth is in shared memory at a time.
  static constexpr int slab = 16;

  int64_t batch;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  /// Whether the rows would fill so little of a tile that each result is one by itself.
  bool is_thin;
  /// Over the tiles. Its operands: the number in the batch, the first row and the first column.
  Walk tiles;
  int parts;
  /// A multiple of `slab`.
  int64_t part_depth;
  /// Null, or [parts, batch, rows, columns] for the `finish` kernel to sum.
  void* partials;
};

template <class Args>
struct TiledKernels {
  Kernel<Args> multiply;
  /// These two have a thread for each result.
  Kernel<Args> finish;
  Kernel<Args> multiply_thin;
};

/// A batch of matrices. The strides are in elements.
struct Matrices {
  const void* data;
  int64_t batch_stride;
  int64_t row_stride;
  int64_t column_stride;
};

/// out = alpha * left * right + beta * addend, with `out` contiguous.
struct MatmulArgs {
  Tiling tiling;
  void* out;
  Matrices left;
  Matrices right;
  /// May have no data.
  Matrices addend;
  Constant alpha;
  Constant beta;
};

TiledKernels<MatmulArgs> matmul_kernels(kr_dtype dtype);

struct ConvolutionAxis {
  Divider taps;
  /// Of the input.
  int64_t size;
  int64_t stride;
  /// A tap is at `start + offset + tap * dilation`. Where the convolution is transposed, that is a
  /// position in the input spread out by `spread`.
  int64_t offset;
  int64_t dilation;
  int64_t spread;
};

/// The batch is the groups, the rows are a group's output channels, the columns are the images'
/// positions, and the depth is a group's input channels by the taps.
struct ConvolutionArgs {
  static constexpr int rank = 3;

  Tiling tiling;
  void* out;
  const void* in;
  /// Contiguous, as [groups, rows, depth].
  const void* weight;
  /// Null, or contiguous.
  const void* bias;
  int64_t in_group_stride;
  int64_t in_channel_stride;
  int64_t out_channel_stride;
  ConvolutionAxis axes[rank];
  /// Both over the columns: the input's image and the start along each axis, and the result.
  Walk starts;
  Walk results;
};

/// The plain one is for 2-d convolutions that are not transposed, on images whose padded sizes and
/// offsets fit in 31 bits.
TiledKernels<ConvolutionArgs> convolution_kernels(kr_dtype dtype, bool is_plain);

}  // namespace keyrail::gpu
