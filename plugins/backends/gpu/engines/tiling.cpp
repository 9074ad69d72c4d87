#include "engines/tiling.hpp"

#include <algorithm>

namespace keyrail::gpu {
namespace {

// As in a depthwise convolution. A greater depth needs to be shared among threads.
bool is_thin(int64_t rows, int64_t depth) { return rows <= 4 && depth <= 128; }

}  // namespace

double tiled_work(int64_t batch, int64_t rows, int64_t columns, int64_t depth) {
  if (is_thin(rows, depth)) {
    constexpr double cost_without_reuse = 16;
    return cost_without_reuse * static_cast<double>(batch * rows * columns * depth);
  }
  const int64_t tiles = batch * pieces(rows, Tiling::tile) * pieces(columns, Tiling::tile);
  return static_cast<double>(tiles) * Tiling::tile * Tiling::tile * Tiling::slab *
         static_cast<double>(pieces(depth, Tiling::slab));
}

Tiling tiling_of(Queue& queue, DType dtype, int64_t batch, int64_t rows, int64_t columns,
                 int64_t depth) {
  constexpr int64_t tile = Tiling::tile;
  constexpr int64_t blocks_per_processor = 3;
  constexpr int64_t min_slabs = 2;

  Tiling tiling{batch, rows, columns, depth, is_thin(rows, depth), {}, 1, depth, nullptr};
  if (tiling.is_thin) {
    tiling.tiles = queue.walk(
        Loop({batch, rows, columns}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, Loop::Order::logical));
    return tiling;
  }

  tiling.tiles = queue.walk(Loop({batch, pieces(columns, tile), pieces(rows, tile)},
                                 {{1, 0, 0}, {0, 0, tile}, {0, tile, 0}}, Loop::Order::logical));
  const int64_t slabs = std::max<int64_t>(pieces(depth, Tiling::slab), 1);
  const int64_t room = blocks_per_processor * queue.properties().processors / tiling.tiles.count;
  const int64_t part_slabs = pieces(slabs, std::max<int64_t>(std::min(room, slabs / min_slabs), 1));
  tiling.parts = static_cast<int>(pieces(slabs, part_slabs));
  tiling.part_depth = part_slabs * Tiling::slab;
  if (tiling.parts > 1) {
    tiling.partials = queue.scratch(tiling.parts * batch * rows * columns * size_of(dtype));
  }
  return tiling;
}

}  // namespace keyrail::gpu
