// Rewrites a trace into one that gives the same results in less time.
#pragma once

#include "optimization/trace.hpp"

namespace keyrail::model {

/// The constants that folding has worked out, so that a model's traces share them. It holds none of
/// them: each lasts as long as a `TracedTensor::weight` that shows it, or a copy of that reference.
/// Several threads may use it at once.
class Folds {};

/// Afterwards `trace.tensors` may have entries that nothing uses, and `trace.inputs` is as it was.
/// The result is right only until a weight that was marked `is_constant` is written.
void optimize(Trace& trace, Folds& folds);

}  // namespace keyrail::model
