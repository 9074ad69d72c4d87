// Running a slice of a trace on its weights, one call at a time.
#pragma once

#include "trace.hpp"

#include <unordered_map>

namespace keyrail::model {

/// Runs `calls`, which read only weights and each other's results, on the trace's device. Returns
/// the tensors in `wanted`, and frees each other one after its last use.
std::unordered_map<TensorId, Tensor> replay(const Trace& trace,
                                            std::span<const TracedCall* const> calls,
                                            std::span<const Term> wanted);

}  // namespace keyrail::model
