// What a schema does not say of an operator: how exact its results are.
#pragma once

#include <keyrail/operator.hpp>

namespace keyrail::conform {

/// docs/conformance.md gives the limit of each.
enum class Accuracy {
  exact,
  /// Exact, but either zero will do: a choice among equals.
  selection,
  /// A function whose error is relative to its result.
  function,
  /// Any other pointwise operator, whose terms may cancel.
  formula,
  /// Any other operator, whose terms may be added in any order.
  accumulation,
  /// The elements of its results are whatever the memory held.
  undefined,
};

/// With no `args`, for those that make it most exact.
Accuracy accuracy_of(Operator op, std::span<const Value> args);

/// What all the overloads and in-place forms of an operator share: "add" for "aten::add_.Tensor".
/// Outside aten the namespace stays.
std::string_view family_of(Operator op);
/// Whether `word` is one of `words`, which are separated by spaces.
bool is_among(std::string_view word, std::string_view words);

/// The position of an argument, or -1.
int position_of(Operator op, std::string_view argument);
/// Of one of its arguments or results.
bool is_written(Operator op, const kr_argument& argument);
/// How many of its results mean the same on every device. The rest are for a backward pass.
size_t defined_results(Operator op);

}  // namespace keyrail::conform
