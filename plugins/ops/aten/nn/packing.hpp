// A packed batch of sequences has them sorted, longest first, and interleaved: step 0 of each, then
// step 1 of those that have one, and so on. `batch_sizes` counts the sequences at each step.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::aten {

/// The elements of `batch_sizes`, checked against the first size of `data`.
std::vector<int64_t> read_batch_sizes(const Tensor& batch_sizes, const Tensor& data);

}  // namespace keyrail::aten
