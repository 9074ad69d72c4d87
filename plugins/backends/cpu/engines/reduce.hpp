// The engine for reductions. It folds pairwise, so that the error of a sum grows with the logarithm
// of its length, and in an order that does not depend on the number of threads.
#pragma once

#include <keyrail/call.hpp>

#include "engines/row.hpp"

namespace keyrail::cpu {

struct Reduction {
  /// For the computed dtype of the input.
  Reducer reducer;
  /// The result of folding nothing.
  Scalar identity;
  /// Divides each result by the number of elements that went into it. Only for floats.
  bool averages = false;
};

/// `out` has the dtype of `input`. No `dims` means all of them.
void reduce(const Call& call, const Tensor& out, const Tensor& input, IntList dims,
            const Reduction& reduction);

}  // namespace keyrail::cpu
