// Rewrites a trace into one that gives the same results in less time.
#pragma once

#include "folds.hpp"
#include "optimization/trace.hpp"

namespace keyrail::model {

/// Runs the passes. Afterwards `trace.tensors` may have entries that nothing uses, and
/// `trace.inputs` is as it was. The result is right only until a weight is written.
void optimize(Trace& trace, Folds& folds);

}  // namespace keyrail::model
