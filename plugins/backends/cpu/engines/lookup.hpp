// The engine for reading and writing elements at positions that a tensor of indices gives.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail::cpu {

/// For each position `p` in `sizes`, names the element of a table that lies
///
///     dot(p, table_strides) + scale * (the element of `index` at dot(p, index_strides))
///
/// elements after its first. The indices are int64, and have been checked.
struct Lookup {
  IntList sizes;
  Dims table_strides;
  Tensor index;
  Dims index_strides;
  int64_t scale;
};

/// Fails unless every element of `index` is a position along dimension `dim` of `table`.
void check_indices(const Tensor& index, const Tensor& table, int64_t dim);

/// Copies the named elements of `table` to `out`, which has the lookup's sizes.
void take(const Call& call, const Tensor& out, const Tensor& table, const Lookup& lookup);

enum class Put { replace, add, multiply, greater, lesser };

/// Writes `values`, whose strides along the lookup's sizes are given, to the named elements. It
/// goes in row-major order on one thread, so that repeated indices always give the same result.
void put(const Tensor& table, const Lookup& lookup, const Tensor& values, IntList value_strides,
         Put how);

/// The lookup of `gather` and `scatter`, where `index` has the rank of `table`.
Lookup lookup_along(const Tensor& table, int64_t dim, const Tensor& index);

}  // namespace keyrail::cpu
