// Uses what a parser accepted as a host would, since much of the harm in a file shows only then.
#pragma once

#include <keyrail/model.hpp>

namespace keyrail::fuzz {

/// One thread, and a `progress` that ends a model's loops and recursion after some steps.
ModelOptions bounded_options();

/// Reads the first and the last byte that a tensor spans, and checks that its storage holds them.
void touch(const Tensor& tensor);

/// Prints, runs, prepares and clones. Goes on after an Error, and throws the first at the end.
/// `tensors` are for inputs whose sizes the model does not state.
void exercise(const Model& model, std::span<const Tensor> tensors = {});

}  // namespace keyrail::fuzz
