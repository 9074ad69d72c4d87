// Reading and writing at indices.
#pragma once

#include "device/fault.hpp"
#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

enum class IndexKind {
  /// From 0 up to the size.
  position,
  /// May also count from the end.
  signed_position,
  /// From `offsets_kernel`: in elements, and negative where an index was out of range.
  offset,
};

/// What an index tensor's values mean.
struct IndexRule {
  IndexKind kind;
  int64_t dim;
  int64_t size;
  int64_t stride;
};

struct LookupArgs {
  /// The result of a take, the values of a put, or the sums of offsets.
  Array other;
  Array table;
  const int64_t* index;
  IndexRule rule;
  FaultSink faults;
  /// Over `other`, the table and the index.
  Walk walk;
};

/// `other` gets zeros where the index is out of range. Vectors take one index each.
Variants<LookupArgs> take_kernels(size_t element_size);
/// Of several values for one element, any may be the one that stays.
Kernel<LookupArgs> put_kernel(size_t element_size);
Kernel<LookupArgs> put_adding_kernel();
/// Adds the offset that each index stands for to `other`. It has no table.
Kernel<LookupArgs> offsets_kernel();

}  // namespace keyrail::gpu
