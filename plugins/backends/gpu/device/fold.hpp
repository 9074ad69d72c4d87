// Reductions. A team of threads folds each result, or each part of one when results are few.
#pragma once

#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

enum class Fold {
  sum,
  product,
  extreme,
  /// That of the first NaN, or else of the first extreme.
  position,
};

struct FoldArgs {
  /// Room enough for what any fold carries.
  static constexpr int partial_bytes = 16;

  Array in;
  Array out;
  /// Null, or where the parts of each result go for the `finish` kernel.
  void* partials;
  int parts;
  int team;
  /// Whether neighbouring elements belong to neighbouring results, rather than to the same one.
  /// Vectors then run along `kept`, else along `folded`.
  bool across;
  /// Whether the extreme is the least.
  bool least;
  int64_t part_length;
  /// Between the results of one vector.
  int64_t out_step;
  /// A floating sum is divided by this.
  int64_t divisor;
  /// Over the input and the result.
  Walk kept;
  /// Over the input.
  Walk folded;
};

struct FoldKernels {
  Variants<FoldArgs> fold;
  /// Takes a `kept` of single results.
  Kernel<FoldArgs> finish;
};

FoldKernels fold_kernels(Fold fold, kr_dtype dtype);

}  // namespace keyrail::gpu
