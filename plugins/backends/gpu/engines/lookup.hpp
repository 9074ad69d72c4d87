// The engine for reading and writing elements at positions that a tensor of indices gives.
#pragma once

#include "device/lookup.hpp"
#include "engines/queue.hpp"

namespace keyrail::gpu {

/// For each position `p` in `sizes`, names the element of a table that lies
///
///     dot(p, table_strides) + the offset for (the element of `index` at dot(p, index_strides))
///
/// elements after its first. An index out of range is a fault: see Note [Faults].
struct Lookup {
  Dims sizes;
  Dims table_strides;
  Tensor index;
  Dims index_strides;
  IndexRule rule;
};

/// The lookup of `gather` and `scatter`, where `index` has the rank of `table`.
Lookup lookup_along(const Tensor& table, int64_t dim, const Tensor& index);

/// Copies the named elements of `table` to `out`, which has the lookup's sizes.
void take(Queue& queue, const Tensor& out, const Tensor& table, const Lookup& lookup);

enum class Put { replace, add };

/// Writes `values`, whose strides along the lookup's sizes are given, to the named elements.
void put(Queue& queue, const Tensor& table, const Lookup& lookup, const Tensor& values,
         IntList value_strides, Put how);

/// Adds to `offsets` what each element of `index`, along its sizes, stands for.
void add_offsets(Queue& queue, const Tensor& offsets, const Tensor& index, IntList index_strides,
                 const IndexRule& rule);

}  // namespace keyrail::gpu
