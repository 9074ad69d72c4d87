// Launches the tiled kernels.
#pragma once

#include "device/tiled.hpp"
#include "engines/queue.hpp"

namespace keyrail::gpu {

/// The dtype that the tiled kernels take in place of `dtype`.
inline DType tiled_dtype(DType dtype) {
  if (!is_floating(dtype)) {
    return DType::int64;
  }
  return is_half(dtype) ? DType::float32 : dtype;
}

/// How long the tiled kernels take, in multiplications of a full tile.
double tiled_work(int64_t batch, int64_t rows, int64_t columns, int64_t depth);

/// Cuts the depth into parts when the tiles alone are too few to occupy the device.
Tiling tiling_of(Queue& queue, DType dtype, int64_t batch, int64_t rows, int64_t columns,
                 int64_t depth);

template <class Args>
void run_tiled(const Queue& queue, const TiledKernels<Args>& kernels, const Args& args) {
  const Tiling& tiling = args.tiling;
  if (tiling.is_thin) {
    return queue.launch_for_each(kernels.multiply_thin, args, tiling.tiles.count);
  }
  queue.launch(kernels.multiply, args, tiling.tiles.count, tiling.parts);
  if (tiling.partials != nullptr) {
    queue.launch_for_each(kernels.finish, args, tiling.batch * tiling.rows * tiling.columns);
  }
}

}  // namespace keyrail::gpu
