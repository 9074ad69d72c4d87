// Python's complex numbers, as in `1j * x`. No kind of value is complex, so they become tensors.
#pragma once

#include "types.hpp"

namespace keyrail::model {

/// The overload of `op` whose argument `other` is a tensor, if `op` is arithmetic that has one.
std::optional<std::string> overload_for_complex(std::string_view op);

/// A 0-d tensor on the host for the "as_complex" argument of a call whose result has that dtype.
Tensor complex_operand(JsonView parts, DType result);

}  // namespace keyrail::model
