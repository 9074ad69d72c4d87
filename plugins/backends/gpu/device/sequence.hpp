// Kernels for which the order of the elements matters. All their arrays are contiguous.
#pragma once

#include "device/kernel.hpp"

namespace keyrail::gpu {

struct RangeArgs {
  Array out;
  int64_t count;
  /// Doubles for every floating dtype.
  Constant start;
  Constant step;
};

Kernel<RangeArgs> range_kernel(kr_dtype dtype);

/// Running sums along the middle of [outer, length, stride], carried in float64 or int64. Each line
/// is cut into chunks, and a team of at most a warp takes each chunk.
struct ScanArgs {
  Array in;
  /// With no data, the kernel writes the sum of each chunk to `totals` instead.
  Array out;
  /// Null, or [outer, chunks, stride]. With a result, they are the running sums of the chunks.
  void* totals;
  int64_t outer;
  int64_t length;
  int64_t stride;
  int64_t chunks;
  int64_t chunk_length;
  int team;
};

Kernel<ScanArgs> scan_kernel(kr_dtype dtype);

struct NonzeroArgs {
  /// How many elements up to each one are not zero.
  const int64_t* counts;
  int64_t* out;
  int64_t count;
  int rank;
  int64_t sizes[KR_MAX_DIMS];
};

Kernel<NonzeroArgs> nonzero_kernel();

}  // namespace keyrail::gpu
