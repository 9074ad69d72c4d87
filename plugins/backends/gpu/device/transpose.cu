#include "device/transpose.hpp"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

template <class T>
GPU_KERNEL(block_threads)
transpose(GPU_ARGUMENTS(TransposeArgs) args) {
  constexpr int tile = TransposeArgs::tile;
  constexpr int lines = block_threads / tile;
  // The spare column spreads a column's elements over the banks.
  GPU_SHARED uint32_t held[tile][tile + 1];

  const auto at = locate<4>(args.tiles, block_index());
  const int64_t rows = args.rows - at.of[2];
  const int64_t columns = args.columns - at.of[3];
  const int inner = thread_index() % tile;
  const int outer = thread_index() / tile;

  const T* const in = static_cast<const T*>(args.in) + at.of[1] + inner;
  T fetched[tile / lines];
#pragma unroll
  for (int i = 0; i < tile / lines; ++i) {
    const int column = outer + i * lines;
    fetched[i] = inner < rows && column < columns ? in[column * args.in_column_stride] : 0;
  }
#pragma unroll
  for (int i = 0; i < tile / lines; ++i) {
    held[outer + i * lines][inner] = fetched[i];
  }
  sync_block();

  T* const out = static_cast<T*>(args.out) + at.of[0] + inner;
#pragma unroll
  for (int i = 0; i < tile / lines; ++i) {
    const int row = outer + i * lines;
    if (row < rows && inner < columns) {
      out[row * args.out_row_stride] = held[inner][row];
    }
  }
}

}  // namespace

Kernel<TransposeArgs> transpose_kernel(size_t element_size) {
  if (element_size == 2) {
    return transpose<uint16_t>;
  }
  return element_size == 4 ? Kernel<TransposeArgs>(transpose<uint32_t>) : Kernel<TransposeArgs>();
}

}  // namespace keyrail::gpu
