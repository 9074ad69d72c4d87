#include "device/sequence.hpp"
#include "device/team.cuh"
#include "device/variants.cuh"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

template <class N>
using Wide = std::conditional_t<is_integer<N>, uint64_t, double>;

template <class N>
GPU_KERNEL(block_threads)
write_range(GPU_ARGUMENTS(RangeArgs) args) {
  if (const int64_t i = thread_position(); i < args.count) {
    const auto value = value_of<Wide<N>>(args.start) + value_of<Wide<N>>(args.step) * Wide<N>(i);
    store_one(args.out, i, static_cast<N>(value));
  }
}

template <class N>
GPU_KERNEL(block_threads)
scan(GPU_ARGUMENTS(ScanArgs) args) {
  const int64_t task = thread_position() / args.team;
  const int member = thread_index() % args.team;
  const int64_t inner = task % args.stride;
  const int64_t chunk = task / args.stride % args.chunks;
  const int64_t outer = task / args.stride / args.chunks;
  const bool has_work = outer < args.outer;
  const bool writes = args.out.data != nullptr;
  auto* const totals = static_cast<Wide<N>*>(args.totals);

  Wide<N> carried = has_work && writes && chunk > 0 ? totals[task - args.stride] : 0;
  // Every team of a warp takes the same number of steps, as the shuffles need.
  for (int64_t step = 0; step < args.chunk_length; step += args.team) {
    const int64_t position = chunk * args.chunk_length + step + member;
    const int64_t offset = (outer * args.length + position) * args.stride + inner;
    const bool inside = has_work && position < args.length && step + member < args.chunk_length;
    Wide<N> sum = inside ? load_one<N>(args.in, offset) : 0;
    for (int distance = 1; distance < args.team; distance *= 2) {
      const Wide<N> before = shuffle(sum, (lane_index() - distance) & (warp_size - 1));
      sum += member >= distance ? before : 0;
    }
    sum += carried;
    if (inside && writes) {
      store_one(args.out, offset, static_cast<N>(sum));
    }
    carried = shuffle(sum, lane_index() | (args.team - 1));
  }
  if (has_work && !writes && member == 0) {
    totals[task] = carried;
  }
}

GPU_KERNEL(block_threads) write_nonzero(GPU_ARGUMENTS(NonzeroArgs) args) {
  int64_t position = thread_position();
  if (position >= args.count) {
    return;
  }
  const int64_t row = position == 0 ? 0 : args.counts[position - 1];
  if (args.counts[position] == row) {
    return;
  }
#pragma unroll 1
  for (int d = args.rank - 1; d >= 0; --d) {
    args.out[row * args.rank + d] = position % args.sizes[d];
    position /= args.sizes[d];
  }
}

}  // namespace

Kernel<RangeArgs> range_kernel(kr_dtype dtype) {
  return for_number(dtype,
                    [](auto zero) -> Kernel<RangeArgs> { return write_range<decltype(zero)>; });
}

Kernel<ScanArgs> scan_kernel(kr_dtype dtype) {
  return for_number(dtype, [](auto zero) -> Kernel<ScanArgs> { return scan<decltype(zero)>; });
}

Kernel<NonzeroArgs> nonzero_kernel() { return write_nonzero; }

}  // namespace keyrail::gpu
