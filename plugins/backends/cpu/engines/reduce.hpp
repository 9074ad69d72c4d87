// The engine for reductions. It folds pairwise, so that the error of a sum grows with the logarithm
// of its length, and in an order that does not depend on the number of threads.
#pragma once

#include <keyrail/call.hpp>

#include "engines/row.hpp"

namespace keyrail::cpu {

/// What is done to each result at the end. Only floats may ask for anything.
enum class Finish { nothing, average, square_root };

struct Reduction {
  /// For the computed dtype of the input.
  Reducer reducer;
  /// The result of folding nothing.
  Scalar identity;
  Finish finish = Finish::nothing;
  /// Folds the input's own elements, which leaves `reducer` to join what it gives.
  Reducer first = reducer;
};

/// `out` has the dtype of `input`. No `dims` means all of them.
void reduce(const Call& call, const Tensor& out, const Tensor& input, IntList dims,
            const Reduction& reduction);

}  // namespace keyrail::cpu
