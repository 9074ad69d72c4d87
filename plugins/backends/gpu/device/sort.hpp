// A stable merge sort of each line of a contiguous tensor, which can drop all but the first items.
#pragma once

#include "device/kernel.hpp"

namespace keyrail::gpu {

/// An integer that is in the order of the sort, and where in its line it came from.
struct SortItem {
  int64_t key;
  int64_t position;
};

/// A pass cuts each line into stretches, sorts them, and writes the first `kept` items of each.
struct SortArgs {
  static constexpr int max_first_stretch = 1024;

  /// What the first pass reads.
  Array in;
  bool descending;
  /// What any later one does.
  const SortItem* from;
  SortItem* to;
  int64_t lines;
  int64_t length;
  /// The last of a line may be shorter.
  int64_t stretch;
  int64_t kept;
  /// Of a line of `to`.
  int64_t kept_length;
};

/// A thread for each place of a whole stretch, whose length is a power of two that divides a block.
Kernel<SortArgs> first_sort_kernel(kr_dtype dtype);
/// A thread for each item. Both halves of a stretch are in order.
Kernel<SortArgs> merge_kernel();

}  // namespace keyrail::gpu
