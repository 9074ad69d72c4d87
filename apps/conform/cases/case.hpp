#pragma once

#include "cases/random.hpp"
#include "cases/variation.hpp"

#include <keyrail/operator.hpp>

namespace keyrail::conform {

/// What a call gave: its results, and then all of its arguments as it left them.
using Outputs = std::vector<Value>;

struct Case {
  Operator op;
  DType dtype;
  Variation variation;
  /// Tensors are on the host, laid out as the device will get them.
  std::vector<Value> args;
  /// None if the call must fail.
  std::optional<Outputs> expected;
};

/// Draws arguments until the host accepts them. Fails with its first objection if it never does.
Case make_case(Operator op, DType dtype, Variation variation, Random& random);

/// Runs the call on the host, on contiguous copies of the arguments.
Outputs run_reference(Operator op, std::span<const Value> args);

/// Makes an operator's random numbers the same in every run.
void seed_generator(Operator op);

/// As "aten::neg(self=float32[2, 3] strides [1, 2] offset 128)".
std::string call_of(const Case& shown);

std::vector<kr_value> borrow(std::span<const Value> values);

}  // namespace keyrail::conform
