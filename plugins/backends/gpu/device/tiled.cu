#include "device/tiled.hpp"
#include "device/variants.cuh"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

// A problem gives a row of its left matrix, and a column of its right one and of its result.

template <class N>
struct Line {
  const N* first;
  int64_t stride;

  GPU_FUNCTION N operator[](int64_t i) const { return first[i * stride]; }
};

template <class N>
struct Matmul {
  using Number = N;
  using Args = MatmulArgs;

  static GPU_FUNCTION Line<N> column_of(const Matrices& matrices, int64_t batch, int64_t column) {
    const N* const data = static_cast<const N*>(matrices.data);
    return {data + batch * matrices.batch_stride + column * matrices.column_stride,
            matrices.row_stride};
  }

  static GPU_FUNCTION Line<N> left(const Args& args, int64_t batch, int64_t row) {
    const N* const data = static_cast<const N*>(args.left.data);
    return {data + batch * args.left.batch_stride + row * args.left.row_stride,
            args.left.column_stride};
  }

  static GPU_FUNCTION Line<N> right(const Args& args, int64_t batch, int64_t column) {
    return column_of(args.right, batch, column);
  }

  static GPU_FUNCTION auto result(const Args& args, int64_t batch, int64_t column) {
    return [&args, batch, column](int64_t row, N sum) {
      sum *= value_of<N>(args.alpha);
      if (args.addend.data != nullptr) {
        sum += value_of<N>(args.beta) * column_of(args.addend, batch, column)[row];
      }
      static_cast<N*>(args.out)[(batch * args.tiling.rows + row) * args.tiling.columns + column] =
          sum;
    };
  }
};

// What the window at one position sees of a group's channels.
template <class N, bool is_plain>
struct Patch {
  using Index = std::conditional_t<is_plain, int32_t, int64_t>;
  static constexpr int first_axis = is_plain ? 1 : 0;

  const ConvolutionArgs& args;
  const N* image;
  Index starts[ConvolutionArgs::rank];

  GPU_FUNCTION N operator[](int64_t k) const {
    auto rest = static_cast<uint32_t>(k);
    bool inside = true;
    std::make_unsigned_t<Index> offset = 0;
#pragma unroll
    for (int a = ConvolutionArgs::rank - 1; a >= first_axis; --a) {
      const ConvolutionAxis& axis = args.axes[a];
      Index place = starts[a] + Index(split_off(rest, axis.taps)) * Index(axis.dilation);
      if (!is_plain && axis.spread > 1) {
        inside = inside && place % axis.spread == 0;
        place /= axis.spread;
      }
      inside = inside && wrapping(place) < wrapping(Index(axis.size));
      offset += wrapping(place) * Index(axis.stride);
    }
    return inside ? image[offset + rest * Index(args.in_channel_stride)] : 0;
  }
};

template <class N, bool is_plain>
struct Convolution {
  using Number = N;
  using Args = ConvolutionArgs;

  static GPU_FUNCTION Line<N> left(const Args& args, int64_t group, int64_t row) {
    const N* const weight = static_cast<const N*>(args.weight);
    return {weight + (group * args.tiling.rows + row) * args.tiling.depth, 1};
  }

  static GPU_FUNCTION Patch<N, is_plain> right(const Args& args, int64_t group, int64_t column) {
    const auto at = locate<4>(args.starts, column);
    const N* const image = static_cast<const N*>(args.in) + at.of[0];
    Patch<N, is_plain> patch{args, image + group * args.in_group_stride, {}};
#pragma unroll
    for (int a = 0; a < Args::rank; ++a) {
      patch.starts[a] = at.of[a + 1] + args.axes[a].offset;
    }
    return patch;
  }

  static GPU_FUNCTION auto result(const Args& args, int64_t group, int64_t column) {
    N* const out = static_cast<N*>(args.out) + locate<1>(args.results, column).of[0];
    return [&args, group, out](int64_t row, N sum) {
      const int64_t channel = group * args.tiling.rows + row;
      const N* const bias = static_cast<const N*>(args.bias);
      out[channel * args.out_channel_stride] = bias != nullptr ? sum + bias[channel] : sum;
    };
  }
};

constexpr int tile = Tiling::tile;
constexpr int slab = Tiling::slab;
// The threads of a block form a square, and each makes `share` by `share` results.
constexpr int side = 16;
constexpr int share = tile / side;
static_assert(side * side == block_threads && slab == side);

// Thread (y, x) has the rows y + side * i and the columns x + side * j. It adds to `sums` the
// products over this block's part of the depth.
template <class Problem, class N>
GPU_FUNCTION void accumulate(const typename Problem::Args& args, const Offsets<3>& corner,
                             N (&sums)[share][share]) {
  // The spare pack spreads a column over the banks.
  GPU_SHARED Pack<N, share> lefts[slab][side + 1];
  GPU_SHARED Pack<N, share> rights[slab][side];
  const Tiling& tiling = args.tiling;
  const int x = thread_index() % side;
  const int y = thread_index() / side;
  const int64_t begin = block_part() * tiling.part_depth;
  const int64_t end = lesser_of(begin + tiling.part_depth, tiling.depth);

  // Past the edges the last row or column is read again, and its results are dropped.
  Line<N> left[share];
#pragma unroll
  for (int i = 0; i < share; ++i) {
    const int64_t row = lesser_of(corner.of[1] + y + side * i, tiling.rows - 1);
    left[i] = Problem::left(args, corner.of[0], row);
  }
  const int right_column = thread_index() % tile;
  const int right_depth = thread_index() / tile * share;
  const auto right = Problem::right(args, corner.of[0],
                                    lesser_of(corner.of[2] + right_column, tiling.columns - 1));

  Pack<N, share> next_left;
  Pack<N, share> next_right;
  const auto fetch = [&](int64_t k) {
#pragma unroll
    for (int i = 0; i < share; ++i) {
      next_left[i] = k + x < end ? left[i][k + x] : 0;
      next_right[i] = k + right_depth + i < end ? right[k + right_depth + i] : 0;
    }
  };

  fetch(begin);
  for (int64_t k = begin; k < end; k += slab) {
    lefts[x][y] = next_left;
#pragma unroll
    for (int i = 0; i < share; ++i) {
      rights[right_depth + i][right_column % side][right_column / side] = next_right[i];
    }
    sync_block();
    fetch(k + slab);
#pragma unroll
    for (int d = 0; d < slab; ++d) {
      const Pack<N, share> a = lefts[d][y];
      const Pack<N, share> b = rights[d][x];
#pragma unroll
      for (int n = 0; n < share * share; ++n) {
        sums[n / share][n % share] += a[n / share] * b[n % share];
      }
    }
    sync_block();
  }
}

template <class Problem>
GPU_KERNEL(block_threads)
multiply(GPU_ARGUMENTS(typename Problem::Args) args) {
  using N = typename Problem::Number;
  const Tiling& tiling = args.tiling;
  const auto corner = locate<3>(tiling.tiles, block_index());
  N sums[share][share] = {};
  accumulate<Problem>(args, corner, sums);

  const auto store_column = [&](int j, auto store) {
#pragma unroll
    for (int i = 0; i < share; ++i) {
      if (const int64_t row = corner.of[1] + thread_index() / side + side * i; row < tiling.rows) {
        store(row, sums[i][j]);
      }
    }
  };
  const int64_t first_row = (block_part() * tiling.batch + corner.of[0]) * tiling.rows;
#pragma unroll
  for (int j = 0; j < share; ++j) {
    const int64_t column = corner.of[2] + thread_index() % side + side * j;
    if (column >= tiling.columns) {
      return;
    }
    if (tiling.partials == nullptr) {
      store_column(j, Problem::result(args, corner.of[0], column));
    } else {
      store_column(j, [&](int64_t row, N sum) {
        static_cast<N*>(tiling.partials)[(first_row + row) * tiling.columns + column] = sum;
      });
    }
  }
}

// Only a result of few tiles is made in parts, so its positions fit in 32 bits.
template <class Problem>
GPU_KERNEL(block_threads)
finish(GPU_ARGUMENTS(typename Problem::Args) args) {
  using N = typename Problem::Number;
  const Tiling& tiling = args.tiling;
  const auto rows = static_cast<uint32_t>(tiling.rows);
  const auto columns = static_cast<uint32_t>(tiling.columns);
  const uint32_t count = static_cast<uint32_t>(tiling.batch) * rows * columns;
  const auto position = static_cast<uint32_t>(thread_position());
  if (position >= count) {
    return;
  }
  N sum = 0;
#pragma unroll 8
  for (int part = 0; part < tiling.parts; ++part) {
    sum += static_cast<const N*>(tiling.partials)[part * count + position];
  }
  const uint32_t line = position / columns;
  Problem::result(args, line / rows, position % columns)(line % rows, sum);
}

template <class Problem>
GPU_KERNEL(block_threads)
multiply_thin(GPU_ARGUMENTS(typename Problem::Args) args) {
  if (thread_position() >= args.tiling.tiles.count) {
    return;
  }
  const auto at = locate<3>(args.tiling.tiles, thread_position());
  const auto left = Problem::left(args, at.of[0], at.of[1]);
  const auto right = Problem::right(args, at.of[0], at.of[2]);
  typename Problem::Number sum = 0;
#pragma unroll 3
  for (int k = 0; k < args.tiling.depth; ++k) {
    sum += left[k] * right[k];
  }
  Problem::result(args, at.of[0], at.of[2])(at.of[1], sum);
}

template <class Problem>
TiledKernels<typename Problem::Args> kernels_of() {
  return {multiply<Problem>, finish<Problem>, multiply_thin<Problem>};
}

}  // namespace

TiledKernels<MatmulArgs> matmul_kernels(kr_dtype dtype) {
  return for_number(dtype, [](auto zero) {
    using N = decltype(zero);
    return kernels_of<Matmul<std::conditional_t<is_integer<N>, uint64_t, N>>>();
  });
}

TiledKernels<ConvolutionArgs> convolution_kernels(kr_dtype dtype, bool is_plain) {
  if (is_plain && dtype == KR_FLOAT32) {
    return kernels_of<Convolution<float, true>>();
  }
  return for_real(dtype,
                  [](auto zero) { return kernels_of<Convolution<decltype(zero), false>>(); });
}

}  // namespace keyrail::gpu
