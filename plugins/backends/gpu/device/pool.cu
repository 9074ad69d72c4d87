#include "device/pool.hpp"
#include "device/variants.cuh"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

// The taps of a window that lie in the input, from `begin` up to `end` in steps of the dilation.
struct Span {
  GPU_FUNCTION Span(const PoolAxis& axis, int64_t padded_start) {
    begin = padded_start - axis.padding;
    end = lesser_of(begin + (axis.taps - 1) * axis.dilation + 1, axis.size);
    padded_length = lesser_of(axis.taps, axis.size + axis.padding - begin);
    while (begin < 0) {
      begin += axis.dilation;
    }
  }

  int64_t begin;
  int64_t end;
  int64_t padded_length;
};

// Calls `body(element, its number in the plane)` for each tap.
template <class N, class Body>
GPU_FUNCTION void for_each_tap(const PoolArgs& args, int64_t plane, const Span& rows,
                               const Span& columns, Body body) {
#pragma unroll 1
  for (int64_t y = rows.begin; y < rows.end; y += args.rows.dilation) {
#pragma unroll 1
    for (int64_t x = columns.begin; x < columns.end; x += args.columns.dilation) {
      body(load_one<N>(args.in, plane + y * args.rows.stride + x * args.columns.stride),
           y * args.columns.size + x);
    }
  }
}

// The result of a window with no taps in the input.
template <class N>
GPU_FUNCTION N least_of_dtype(kr_dtype dtype) {
  if constexpr (is_integer<N>) {
    return dtype == KR_UINT8 ? 0 : INT64_MIN >> (64 - (8 << (dtype - KR_INT8)));
  } else {
    return lowest<N>();
  }
}

template <class N>
GPU_KERNEL(block_threads)
max_pool(GPU_ARGUMENTS(PoolArgs) args) {
  if (thread_position() >= args.walk.count) {
    return;
  }
  const auto at = locate<4>(args.walk, thread_position());
  const Span rows(args.rows, at.of[2]);
  const Span columns(args.columns, at.of[3]);
  N best = least_of_dtype<N>(args.in.dtype);
  int64_t index = rows.begin * args.columns.size + columns.begin;
  // As in PyTorch, the first of equal numbers is chosen, but the last NaN.
  for_each_tap<N>(args, at.of[1], rows, columns, [&](N x, int64_t number) {
    if (x > best || is_nan(x)) {
      best = x;
      index = number;
    }
  });
  store_one(args.out, at.of[0], best);
  if (args.indices != nullptr) {
    args.indices[at.of[0]] = index;
  }
}

template <class N>
GPU_KERNEL(block_threads)
average_pool(GPU_ARGUMENTS(PoolArgs) args) {
  if (thread_position() >= args.walk.count) {
    return;
  }
  const auto at = locate<4>(args.walk, thread_position());
  const Span rows(args.rows, at.of[2]);
  const Span columns(args.columns, at.of[3]);
  N sum = 0;
  for_each_tap<N>(args, at.of[1], rows, columns, [&](N x, int64_t /*number*/) { sum += x; });
  const int64_t size = args.counts_padding
                           ? rows.padded_length * columns.padded_length
                           : (rows.end - rows.begin) * (columns.end - columns.begin);
  store_one(args.out, at.of[0], sum / static_cast<N>(args.divisor != 0 ? args.divisor : size));
}

}  // namespace

Kernel<PoolArgs> max_pool_kernel(kr_dtype dtype) {
  return for_number(dtype, [](auto zero) -> Kernel<PoolArgs> { return max_pool<decltype(zero)>; });
}

Kernel<PoolArgs> average_pool_kernel(kr_dtype dtype) {
  return for_number(dtype,
                    [](auto zero) -> Kernel<PoolArgs> { return average_pool<decltype(zero)>; });
}

}  // namespace keyrail::gpu
